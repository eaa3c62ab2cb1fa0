description: RuSimpleSentEval alone, trained on three quarters of its dev set
language: ru
licence: None stated; published for a shared task
credit: Sakhovskiy et al. 2021
direction: simplify
splits:
  train: rsse_dev
  valid: rsse_tune
  test: rsse_public
held_out: [rsse_public_paper]
