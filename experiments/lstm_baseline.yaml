# "paper" marks what "Text Embellishment using Attention Based Encoder-Decoder Model" states.
# Every other value is ours.
description: The embellishment paper's LSTM baseline
direction: embellish        # paper: WikiLarge, simple to complex
recipe: lstm
data:
  corpus: wikilarge         # paper
masking:
  annotator: stanza         # paper: entities are masked, by an unnamed tagger
subwords:
  size: 16000               # paper: byte-pair encoding, of no stated size
train:
  copy_steps: 1000          # Attention forms here, where patience does not count.
  steps: 100000
  validate_every: 2000
  patience: 8
decode:
  beam_size: 5              # paper: beam search, of no stated width

profiles:
  cpu:
    data:
      corpus: wiki_pairs
      # A small model cannot learn from loose pairs: they teach it to ignore its input.
      filters: {min_similarity: 0.65, drop_new_entities: true, max_subwords: 100}
    masking: {annotator: rules}
    subwords: {size: 4000}
    train: {copy_steps: 600, steps: 4000, validate_every: 400, patience: 4}
  demo:
    data: {corpus: demo}
    masking: {annotator: rules}
    subwords: {size: 500}
    train: {copy_steps: 200, steps: 800, validate_every: 200, precision: fp32}
