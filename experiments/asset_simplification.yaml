# The published systems never train on ASSET, so this one's scores do not compare with theirs.
extends: controlled_simplification
description: English simplification with control tokens, trained on ASSET's validation references
data: &data
  corpus: asset_references
  valid: asset_tune
  filters: {drop_copies: true, drop_new_entities: rules, max_subwords: 80}

profiles:
  paper:
    data: *data
  cpu:
    duration: an hour on two cores
    data: *data
    # A search would take a lower LevSim, which raises SARI and garbles far more sentences.
    controls: {values: {NbChars: 0.9, LevSim: 0.8}}
    train: {steps: 1000, validate_every: 1000}
