description: Makes English sentences richer, under control tokens and a guard of their meaning
direction: embellish
recipe: t5_small
data:
  corpus: en_pairs
  # WikiLarge's own validation pairs often add a fact, and would reward invention.
  valid: turkcorpus_valid
  # Pairs that say the same in harder words.
  filters:
    min_tokens: 5
    drop_copies: true
    min_similarity: 0.6
    max_words_added: 1
    max_words_lost: 1
    min_fkgl_rise: 0.2
    drop_new_entities: rules
    max_subwords: 80
masking:
  annotator: none           # A pretrained model copies names well.
controls:
  tokens: [NbChars, LevSim, WordRank]
  values: {NbChars: 1.05, LevSim: 0.85, WordRank: 1.05}
  curve_lines: 0
train:
  epochs: 5
  validate_every: epoch
evaluations: [wikilarge_test]

profiles:
  cpu:
    train: {steps: 700, validate_every: 700}
