description: English simplification in the setting of the BLESS benchmark, with Flan-T5
direction: simplify
data:
  corpus: asset             # The examples come from its validation set.
prompted:
  model: google/flan-t5-base
  # The wording is ours. docs/results.md says how to use BLESS's own.
  prompt: |
    Rewrite the complex sentence so that a learner of English can read it easily. Use common words in place of hard ones, leave out minor details, and split a long sentence into short ones. The result must be correct, fluent English that keeps the main ideas and adds nothing.

    {examples}Complex: {source}
    Simple:
  example: |
    Complex: {source}
    Simple: {target}
  shots: 3
  draw_per_input: true
decode:
  beam_size: 1
  sample: true
  top_p: 0.9
  max_length: 100
  batch_size: 16
evaluations: [asset_test]

profiles:
  demo:
    data: {corpus: demo}
    prompted: {model: google/flan-t5-small, shots: 1}
    decode: {max_length: 50}
    evaluations: [test]
