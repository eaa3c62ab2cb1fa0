description: Russian simplification by plainer words and dropped phrases, to a chosen length
direction: simplify
editing: {reword: true}
data:
  corpus: rsse_pairs
masking:
  annotator: none
parsing: {annotator: spacy, model: ru_core_news_lg}
controls:
  tokens: [NbChars]
  values: search
  # SARI rises as outputs get shorter, so it is this bound that sets the length.
  search: {trials: 20, min_compression_ratio: 0.55}
train:
  epochs: 8
  validate_every: epoch
decode:
  guard: true
score:
  baselines: [same_length, unrelated]
evaluations: [rsse_public]

profiles:
  cpu:
    parsing: {annotator: natasha, model: null}
  demo:
    data: {corpus: demo_ru}
    parsing: {annotator: natasha, model: null}
    controls:
      search: {trials: 4, lines: 50}
      curve_lines: 20
    train: {steps: 40, validate_every: 20}
    decode: {guard: false}  # The guard downloads a model, and the demo downloads nothing.
    evaluations: [test]
