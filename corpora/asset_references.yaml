description: The references of ASSET's validation set as training pairs, less those of asset_tune
language: en
licence: CC BY-NC 4.0
credit: Alva-Manchego, Martin, Bordes, Scarton, Sagot and Specia 2020
direction: simplify
splits:
  train: [asset_valid]
  valid: asset_tune
  test: asset_test
held_out: [turkcorpus_test, wikilarge_test]
