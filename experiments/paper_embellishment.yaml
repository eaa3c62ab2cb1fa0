title: Text Embellishment using Attention Based Encoder-Decoder Model
citation: Tables, figures and examples are those of the paper of that title.
experiments:
  lstm_baseline: {demo: 1 minute, cpu: 45 minutes on one core, paper: 1 to 2 hours on a GPU}
  transformer_baseline: {demo: 1 minute, cpu: 25 minutes on one core, paper: 1 to 2 hours on a GPU}
gpus: 2
stated:
  - direction: embellish
    data.corpus: wikilarge
    onmt.decoder_type: rnn
    onmt.rnn_type: LSTM
    onmt.layers: 3
    onmt.hidden_size: 300
    onmt.param_init: 0.1
  - direction: embellish
    data.corpus: wikilarge
    onmt.encoder_type: transformer
    onmt.decoder_type: transformer
    onmt.layers: 6
    onmt.hidden_size: 512
    onmt.word_vec_size: 512
    onmt.heads: 8
conditions:
  wikilarge: {test_set: wikilarge_test}

exhibits:
  - name: Table 1
    caption: >-
      BLEU against the input, so copying scores 100. The paper's examples are masked and tokenised,
      and it kept 256,252 of WikiLarge's 296,402 training pairs by a rule that it does not give.
    scores:
      - label: LSTM, masked and tokenised
        published: 91.04
        experiment: lstm_baseline
        condition: wikilarge
        metric: masked_bleu_source
      - label: Transformer, masked and tokenised
        published: 66.10
        experiment: transformer_baseline
        condition: wikilarge
        metric: masked_bleu_source
      - label: LSTM, restored text
        published: 91.04
        experiment: lstm_baseline
        condition: wikilarge
        metric: bleu_source
        unlike: the paper seems to score masked text
      - label: Transformer, restored text
        published: 66.10
        experiment: transformer_baseline
        condition: wikilarge
        metric: bleu_source
        unlike: the paper seems to score masked text
  - name: Figure 1
    caption: The shares of sentences that became harder, stayed the same or became easier.
    plot: readability
    claim: >-
      The LSTM leaves most scores as they were. The Transformer makes more sentences harder, and
      seems to make more of them easier too.
  - name: Figure 2
    caption: Whether raters find the context and the grammar kept.
    plot: figure_2
    claim: The LSTM is ahead, because it copies where it cannot embellish.
  - name: Figure 3
    caption: Whether raters find the sentence embellished.
    plot: figure_3
    claim: >-
      The Transformer embellishes almost twice as often as the LSTM, and leads by far among the
      outputs that keep their meaning and grammar too.
  - name: Examples
    caption: The changes that the paper's section 5 shows, and what our models make of those lines.
    examples:
      - {label: LSTM, experiment: lstm_baseline, input: It was found by, published: It was discovered by}
      - {label: LSTM, experiment: lstm_baseline, input: stayed, published: remained}
      - label: LSTM
        experiment: lstm_baseline
        input: the former district
        published: The former district
      - label: Transformer, lexical
        experiment: transformer_baseline
        input: is very very difficult
        published: is extremely difficult
      - label: Transformer, lexical
        experiment: transformer_baseline
        input: Their culture is similar to
        published: The culture of LOCATION@1 is closely associated with
      - label: Transformer, syntactic
        experiment: transformer_baseline
        input: It is a starting point
        published: It also serves as a starting point
      - label: Transformer, syntactic
        experiment: transformer_baseline
        input: appears as a stretched object
        published: appears as an elongated object, with the major axis pointing towards Uranus
