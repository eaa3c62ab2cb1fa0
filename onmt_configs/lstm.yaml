# The LSTM of "Text Embellishment using Attention Based Encoder-Decoder Model".
# "paper" marks what the paper states. It gives no optimiser, schedule or batch: the rest is ours.
# The paper does not say which way its encoder reads. With one direction attention forms very late.
encoder_type: brnn
decoder_type: rnn
rnn_type: LSTM              # paper
layers: 3                   # paper
hidden_size: 300            # paper
param_init: 0.1             # paper: uniform in ±0.1
word_vec_size: 300
global_attention: general   # paper: attention, of no stated kind
input_feed: 1
dropout: [0.2]

optim: adam
learning_rate: 0.002
learning_rate_decay: 0.5
start_decay_steps: 12000    # before train.patience can have run out
decay_steps: 10000
max_grad_norm: 1
batch_type: tokens
normalization: tokens
batch_size: 1024            # Attention forms after so many steps, and hardly sooner with larger ones.
valid_batch_size: 4096

profiles:
  paper:
    # With one table of embeddings, copying need not be learned anew for each of 16,000 subwords.
    share_embeddings: true
    share_decoder_embeddings: true
  cpu:
    # Still 3 × 300. A step takes half the time without input feeding.
    input_feed: 0
    dropout: [0.0]
    start_decay_steps: 3000
    decay_steps: 600
    batch_size: 768
  demo:
    layers: 1
    hidden_size: 128
    word_vec_size: 64
    global_attention: dot
    input_feed: 0
    dropout: [0.0]
    learning_rate: 0.005
    start_decay_steps: 750
    decay_steps: 150
    batch_size: 384
