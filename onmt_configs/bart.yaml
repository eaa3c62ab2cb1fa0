# English only. MUSS starts from the same model. Not Flan-T5, whose own training holds ASSET.
pretrained:
  model: facebook/bart-large
  learning_rate: 3.0e-5
  warmup_steps: 500
  label_smoothing: 0.1
  batch_tokens: 4096

profiles:
  cpu:
    pretrained:
      model: facebook/bart-base
      # Two cores see each pair at most once, so there is nothing for dropout to prevent.
      config: {dropout: 0.0, attention_dropout: 0.0, activation_dropout: 0.0}
      freeze_embeddings: true
      label_smoothing: 0
      learning_rate: 1.5e-4
      warmup_steps: 30
      batch_tokens: 512
