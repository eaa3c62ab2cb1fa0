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
    duration: 75 minutes on one core that has bf16
    # The published systems never train on ASSET, so this one's scores do not compare with theirs.
    data:
      corpus: asset_references
      valid: asset_tune
      filters:
        drop_copies: true
        min_similarity: 0.5
        max_similarity: 0.75
        max_words_added: 1
        drop_new_entities: rules
    pretrained:
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      learning_rate: 5.0e-4
      warmup_steps: 10
      batch_sentences: 8
    # It sees only 800 pairs, so the filters choose the style, and not control values.
    controls: {tokens: []}
    train: {steps: 100, validate_every: 100}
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
