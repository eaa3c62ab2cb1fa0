description: English simplification with control tokens, after ACCESS
direction: simplify
recipe: bart
data:
  corpus: wikilarge
  valid: asset_valid
  filters: {min_tokens: 5, drop_new_entities: rules}
masking:
  annotator: none           # A pretrained model copies names well.
controls:
  tokens: [NbChars, LevSim]
  values: search
train:
  epochs: 5
  validate_every: epoch
decode:
  guard: true
score:
  baselines: [same_length, unrelated]
evaluations: [asset_test, turkcorpus_test]

profiles:
  cpu:
    duration: 50 minutes on two cores
    data:
      corpus: en_rewrites
      filters:
        min_tokens: 5
        drop_copies: true
        min_similarity: 0.45
        max_words_added: 2
        drop_new_entities: rules
        max_subwords: 80
    controls:
      search: {trials: 20, lines: 100}
      curve_lines: 40
    train: {steps: 800, validate_every: 800}
    # So briefly trained, it follows its tokens loosely, and choosing among its candidates helps.
    decode: {beam_size: 4, n_best: 4, choose: obedient, max_length: 128}
  demo:
    recipe: transformer
    data: {corpus: demo}
    masking: {annotator: rules}
    subwords: {size: 500}
    controls:
      search: {trials: 8, lines: 50}
      curve_lines: 50
    train: {steps: 800, validate_every: 200, precision: fp32}
    decode: {guard: false}  # The guard downloads models, and the demo downloads nothing.
    evaluations: [test]
