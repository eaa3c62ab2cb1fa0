# The Transformer of "Text Embellishment using Attention Based Encoder-Decoder Model".
# "paper" marks what the paper states. It gives no optimiser, schedule or batch: the rest is ours.
encoder_type: transformer
decoder_type: transformer
layers: 6                   # paper: 6 + 6
hidden_size: 512            # paper
word_vec_size: 512          # paper
heads: 8                    # paper
transformer_ff: 2048
position_encoding: true
share_embeddings: true
share_decoder_embeddings: true
param_init: 0
param_init_glorot: true
dropout: [0.2]
attention_dropout: [0.1]
label_smoothing: 0.1

optim: adam
adam_beta2: 0.998
decay_method: noam
learning_rate: 1.0
warmup_steps: 4000
max_grad_norm: 1
batch_type: tokens
normalization: tokens
batch_size: 4096
accum_count: [2]
valid_batch_size: 4096

profiles:
  cpu:
    layers: 2
    hidden_size: 192
    word_vec_size: 192
    heads: 4
    transformer_ff: 768
    dropout: [0.0]
    attention_dropout: [0.0]
    decay_method: noamwd
    learning_rate: 0.5
    warmup_steps: 300
    learning_rate_decay: 0.5
    start_decay_steps: 2800
    decay_steps: 400
    batch_size: 1024
    accum_count: [1]
  demo:
    layers: 2
    hidden_size: 64
    word_vec_size: 64
    heads: 4
    transformer_ff: 128
    dropout: [0.0]
    attention_dropout: [0.0]
    learning_rate: 0.4
    warmup_steps: 150
    batch_size: 384
    accum_count: [1]
