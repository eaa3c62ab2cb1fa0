description: English simplification with control tokens, after ACCESS
direction: simplify
recipe: t5_small
data:
  corpus: wikilarge
  valid: asset_valid
  filters: {min_tokens: 5, drop_new_entities: rules}
masking:
  annotator: none           # A pretrained model copies names well.
controls:
  tokens: [NbChars, LevSim, WordRank]
  values: search
train:
  epochs: 5
  validate_every: epoch
score:
  baselines: [same_length, unrelated]
evaluations: [asset_test, turkcorpus_test]

profiles:
  cpu:
    data:
      corpus: en_pairs
      filters:
        min_tokens: 5
        drop_copies: true
        min_similarity: 0.4
        drop_new_entities: rules
        max_subwords: 100
    controls:
      # Cutting a sentence also lowers its LevSim. So briefly trained, a model meets a low LevSim
      # by cutting, whatever NbChars asks for.
      tokens: [NbChars, WordRank]
      search: {trials: 12, lines: 200}
      curve_lines: 150
    train: {steps: 600, validate_every: 600}
    # Left to itself it writes a tenth longer than asked, and a length penalty adds to that.
    decode: {beam_size: 5, n_best: 5, choose: obedient, length_penalty: none, max_length: 128}
  demo:
    recipe: transformer
    data: {corpus: demo}
    masking: {annotator: rules}
    subwords: {size: 500}
    controls:
      search: {trials: 8, lines: 50}
      curve_lines: 50
    train: {steps: 800, validate_every: 200, precision: fp32}
    evaluations: [test]
