# The data, masking, subwords and beam are those of lstm_baseline, as in the paper.
description: The embellishment paper's Transformer baseline
extends: lstm_baseline
recipe: transformer
train:
  copy_steps: 0
  average: 3                # ours

profiles:
  paper:
    train: {steps: 40000, validate_every: 1000}
  cpu:
    data:
      # Trained on copies too, it gives back nine validation sentences in ten unchanged.
      filters: {drop_copies: true}
    train: {copy_steps: 600, steps: 3400}
  demo:
    train: {steps: 800, average: 1}
