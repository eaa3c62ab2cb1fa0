description: A few thousand well-aligned rewrites, for a pretrained model on two cores
language: en
licence: Those of its parts
credit: The makers of its parts
direction: simplify
splits:
  train:
    - wikiauto_valid
    - onestopenglish_train
    - {include: wikisplit_train, sample: 1000}
    - {include: wiki_pairs_train, sample: 2000}
  valid: asset_valid
  test: asset_test
held_out:
  - turkcorpus_valid
  - turkcorpus_test
  - wikilarge_valid
  - wikilarge_test
  - wikismall_valid
  - wikismall_test
