description: English simplification by a chat model that is fine-tuned with LoRA
direction: simplify
recipe: lora
data:
  corpus: en_rewrites
  valid: asset_valid
  filters: {min_tokens: 5, drop_copies: true, min_similarity: 0.45, drop_new_entities: rules}
pretrained:
  instruction: Rewrite the user's text in simpler English. Keep its meaning, and add nothing.
controls:
  tokens: [NbChars, LevSim]
  values: search
  search: {trials: 20, lines: 200}
train:
  epochs: 1
  validate_every: 500
decode:
  guard: true
  max_length: 128
evaluations: [asset_test, turkcorpus_test]

profiles:
  cpu:
    controls:
      search: {trials: 10, lines: 60}
      curve_lines: 20
    train: {steps: 600, validate_every: 300}
    evaluations: [asset_test]
  demo:
    data:
      corpus:
        language: en
        direction: embellish
        splits:
          train: {generate: demo_en, first: 1000}
          valid: {generate: demo_en, first: 16}
          test: {generate: demo_en, first: 48}
    pretrained: {instruction: Simplify the text.}
    controls: {tokens: []}
    train: {steps: 80, validate_every: 80, precision: fp32}
    # The guard would download models of its own.
    decode: {guard: false, max_length: 40}
    evaluations: [test]
