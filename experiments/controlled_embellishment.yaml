description: Makes English sentences richer, under control tokens and a guard of their meaning
direction: embellish
recipe: bart
data:
  # These keep the meaning. With their sides swapped, WikiLarge's pairs often add a fact.
  corpus: en_paraphrases
  valid: asset_tune
  # Pairs that say the same in harder words.
  filters:
    min_tokens: 5
    drop_copies: true
    min_similarity: 0.5
    max_words_added: 1
    max_words_lost: 1
    min_fkgl_rise: 0.2
    drop_new_entities: rules
    max_subwords: 80
masking:
  annotator: none           # A pretrained model copies names well.
controls:
  tokens: [NbChars, LevSim]
  values: &medium {NbChars: 1.05, LevSim: 0.85}
  strengths:
    light: {NbChars: 1.05, LevSim: 0.9}
    medium: *medium
    bold: {NbChars: 1.05, LevSim: 0.8}
  curve_lines: 0
train:
  epochs: 5
  validate_every: epoch
decode:
  # The guard rejects most candidates, so it needs many.
  beam_size: 16
  guard: true
  max_length: 100
score:
  metrics: [default, meaning]
evaluations: [wikilarge_test]

profiles:
  cpu:
    duration: 30 minutes on two cores
    train: {steps: 480, validate_every: 480}
  demo:
    recipe: transformer
    data: {corpus: demo}
    masking: {annotator: rules}
    subwords: {size: 500}
    controls: {values: mean}
    train: {steps: 800, validate_every: 200, precision: fp32}
    # The guard and these metrics download models, and the demo downloads nothing.
    decode: {guard: false}
    score: {metrics: default}
    evaluations: [test]
