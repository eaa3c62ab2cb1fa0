description: The cased Wikipedia pairs of Kauchak, a source of WikiLarge that suits two cores
language: en
licence: None stated; Wikipedia text (CC BY-SA)
credit: Coster and Kauchak 2011; Kauchak 2013
direction: simplify
treebank: true
splits:
  # "valid" and "test" in these names are overlapping draws from one corpus, so they are pooled.
  train:
    - {source: kauchak_v2/cased/src_valid.txt, references: kauchak_v2/cased/tgt_valid.txt}
    - {source: kauchak_v2/cased/src_test.txt, references: kauchak_v2/cased/tgt_test.txt}
    - {pairs: kauchak_v2/parlai/valid.txt, format: parlai}
    - {pairs: kauchak_v2/parlai/test.txt, format: parlai}
    - source: coster_kauchak_v1/wiki.tuning.complex
      references: coster_kauchak_v1/wiki.tuning.simple
    - source: coster_kauchak_v1/wiki.test.complex
      references: coster_kauchak_v1/wiki.test.simple
  # Made as WikiLarge's test set was. WikiLarge's own validation pairs often add facts.
  valid: turkcorpus_valid
  test: wikilarge_test
held_out: [asset_valid, asset_test, turkcorpus_test, wikilarge_valid, wikismall_valid, wikismall_test]

downloads:
  kauchak_v2/cased/src_valid.txt:
    url: https://raw.githubusercontent.com/Aakash12980/Sentence-Simplification-using-BERT-GPT2/0743e6ca4186/dataset/src_valid.txt
    sha256: cc585af3090f9941eac74ff3a44f75d382a5beeb3a9e2f2609d78d8b27ad62dd
  kauchak_v2/cased/tgt_valid.txt:
    url: https://raw.githubusercontent.com/Aakash12980/Sentence-Simplification-using-BERT-GPT2/0743e6ca4186/dataset/tgt_valid.txt
    sha256: 5354f1f877bc7fc4344182dcf4bd358ce0ea52c66a659d786d84299fe095fd09
  kauchak_v2/cased/src_test.txt:
    url: https://raw.githubusercontent.com/Aakash12980/Sentence-Simplification-using-BERT-GPT2/0743e6ca4186/dataset/src_test.txt
    sha256: 8e929e21f17baeee0cfc29f802530507e2a94b57c11c9b75cd6ebc220c4bc0af
  kauchak_v2/cased/tgt_test.txt:
    url: https://raw.githubusercontent.com/Aakash12980/Sentence-Simplification-using-BERT-GPT2/0743e6ca4186/dataset/tgt_test.txt
    sha256: 8f6eb673d03ad7cf8427267909cd6be9680b0651ebd569f7bb39e85d591402dc
  kauchak_v2/parlai/valid.txt:
    url: https://raw.githubusercontent.com/EmilGasimov/Automated-Text-Simplification/0ed44c5f30e7/Datasets/large-wikipedia/Simplification-Large-Wikipedia/valid.txt
    sha256: 23a05d0b2ea3d5da60bb4799c037745a1c1866c86a78f6686b6d54b2fb5437e5
  kauchak_v2/parlai/test.txt:
    url: https://raw.githubusercontent.com/EmilGasimov/Automated-Text-Simplification/0ed44c5f30e7/Datasets/large-wikipedia/Simplification-Large-Wikipedia/test.txt
    sha256: fb1fdcac878b385eeadd2032757b3705a5fb618b36a83c97844d1be584b7b275
  coster_kauchak_v1/wiki.tuning.complex:
    url: https://raw.githubusercontent.com/Blackzxy/text_simplification/90a1db49914c/resources/datasets/wiki/wiki.tuning.complex
    sha256: eada7e6d6e655e28730b2a74a24090007aa7106b8764fd449825ff4eebab7a56
  coster_kauchak_v1/wiki.tuning.simple:
    url: https://raw.githubusercontent.com/Blackzxy/text_simplification/90a1db49914c/resources/datasets/wiki/wiki.tuning.simple
    sha256: f203fd539f2368517440827760b7f01541938ae7e89e35e58c8ce2083ade48d9
  coster_kauchak_v1/wiki.test.complex:
    url: https://raw.githubusercontent.com/Blackzxy/text_simplification/90a1db49914c/resources/datasets/wiki/wiki.test.complex
    sha256: 70b117ebf0ac0a92aba576f53d2025e51279924b2955e8d1d9cebdde14f8fcc2
  coster_kauchak_v1/wiki.test.simple:
    url: https://raw.githubusercontent.com/Blackzxy/text_simplification/90a1db49914c/resources/datasets/wiki/wiki.test.simple
    sha256: ad685aa535e4d6b9f0e7be3bf9eb24321bbb401ac46478c8a2872830b525a3fe
