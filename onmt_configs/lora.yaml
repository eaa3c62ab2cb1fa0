# A chat model with LoRA adapters. docs/fine_tuning.md reckons its memory.
pretrained:
  model: Qwen/Qwen3-4B-Instruct-2507    # Ungated, and under Apache 2.0.
  lora: {rank: 16}
  gradient_checkpointing: true
  learning_rate: 2.0e-4
  warmup_steps: 50
  batch_tokens: 2048
masking:
  annotator: none
decode:
  beam_size: 4
  batch_size: 16

profiles:
  cpu:
    pretrained: &small
      model: HuggingFaceTB/SmolLM2-135M-Instruct
      gradient_checkpointing: false
      learning_rate: 1.0e-3
      warmup_steps: 20
      batch_tokens: 512
    decode: {beam_size: 1}
  demo:
    pretrained:
      <<: *small
      learning_rate: 2.0e-3
      warmup_steps: 5
      batch_sentences: 4
    decode: {beam_size: 1, batch_size: 32}
