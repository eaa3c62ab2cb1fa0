description: The Russian paper's mixture, with its filters, split by source sentence
language: ru
licence: Those of its parts
credit: Dmitrieva 2023, and the makers of its parts
direction: simplify
filters: {min_tokens: 5, harder_source: true, max_level: C2}
splits:
  train:
    # As many as the paper's Table 1 trains on. It does not say how it drew them.
    - {include: paraphraser_plus_train, sample: 338865}
    - {include: opusparcus_train, sample: 103186}
    - rsse_dev
    - ruadapt_literature_train
    - ruadapt_encyclopedic_train
    - ruadapt_fairytales_train
held_out: [ru_mixture_test, rsse_public, rsse_public_paper]
