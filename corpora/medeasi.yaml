description: Med-EASi, short medical texts, as the BLESS benchmark published them
language: en
licence: None stated for the data; its repository and BLESS's are MIT
credit: Basu, Vasu, Yasunaga and Yang 2023; these files are from Kew et al. 2023
direction: simplify
paragraphs: true
splits:
  # BLESS publishes no validation file. The examples in its prompts are 194 of the 196 pairs.
  valid:
    pairs: bless/flan-t5-small/med-easi-test_med-easi-validation_p2_random_fs3_nr1_s287.jsonl
    format: bless_examples
  test: {pairs: bless/ground_truth/med-easi-test.jsonl}

downloads:
  bless/flan-t5-small/med-easi-test_med-easi-validation_p2_random_fs3_nr1_s287.jsonl:
    url: https://raw.githubusercontent.com/ZurichNLP/BLESS/73e05772219902a7c9cfddfdd0c38b273ff65910/model_outputs_and_evals/flan-t5-small/med-easi-test_med-easi-validation_p2_random_fs3_nr1_s287.jsonl
    sha256: 32d2fa7aea6b75e0c33e7d4d63e5e80403391bdc515e01b6e88c95ee9d2e98d5
  bless/ground_truth/med-easi-test.jsonl:
    url: https://raw.githubusercontent.com/ZurichNLP/BLESS/73e05772219902a7c9cfddfdd0c38b273ff65910/model_outputs_and_evals/ground_truth/med-easi-test.jsonl
    sha256: 408ea171bcc0e02a2ee1b38985fe87feb85f8511fc144182a75bc17bd0a7bfab
