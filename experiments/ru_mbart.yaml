# "paper" marks what "Automatic text simplification of Russian texts using control tokens" states.
# The other Russian experiments extend this one.
description: The Russian paper's mBART with no control tokens
direction: simplify
recipe: mbart
data:
  corpus: ru_mixture        # paper
masking:
  annotator: none           # paper
parsing:
  annotator: natasha        # paper: DeepPavlov
train:
  epochs: 25
  validate_every: epoch
  patience: 3
  keep_checkpoints: true    # paper: results by epoch
score:
  baselines: [same_length, unrelated]
evaluations:
  - {test_set: test, name: general}
  - rsse_public
  - rsse_public_paper

profiles:
  cpu:
    recipe: transformer
    data:
      corpus: ru_pairs
      filters: {min_similarity: 0.45, drop_new_entities: true, max_subwords: 90}
    masking: {annotator: rules}
    controls:
      # Any shorter, and its outputs are fragments.
      search: {trials: 40, lines: 250, min_compression_ratio: 0.6}
      curve_lines: 100
    subwords: {size: 4000}
    onmt: {start_decay_steps: 3600, decay_steps: 450}
    train:
      copy_steps: 600
      steps: 4600
      validate_every: 400
      patience: null
      keep_checkpoints: false
    decode: {beam_size: 3, max_length: 120}
  demo:
    recipe: transformer
    data: {corpus: demo_ru}
    masking: {annotator: rules}
    subwords: {size: 500}
    controls:
      search: {trials: 8, lines: 50}
      curve_lines: 50
    train: {steps: 800, validate_every: 200, keep_checkpoints: false, precision: fp32}
    decode: {beam_size: 3, max_length: 50}
    evaluations:
      - {test_set: test, name: general}
