description: Trains a small embellisher for stories on what a prompted chat model writes
direction: embellish
recipe: bart
data:
  corpus: stories
  teacher: prompted_embellishment
masking:
  annotator: none           # A pretrained model copies names well.
pretrained:
  # The stories give only a few hundred pairs.
  warmup_steps: 10
  batch_tokens: 256
train:
  epochs: 2
  validate_every: epoch
decode:
  beam_size: 8
  guard: true
  max_length: 100
evaluations: [test]

profiles:
  demo:
    recipe: transformer
    # The teacher and the guard would download models, and the demo downloads nothing.
    data: {corpus: demo, teacher: null}
    pretrained: null
    masking: {annotator: rules}
    subwords: {size: 500}
    train: {steps: 800, validate_every: 200, precision: fp32}
    decode: {guard: false}
