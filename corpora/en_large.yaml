description: WikiLarge, with OneStopEnglish for harder words and WikiSplit for fusing sentences
language: en
licence: Those of its parts
credit: The makers of its parts
direction: simplify
splits:
  train: [wikilarge_train, onestopenglish_train, wikisplit_train]
  valid: turkcorpus_valid
  test: wikilarge_test
held_out: [asset_valid, asset_test, turkcorpus_test, wikilarge_valid]
