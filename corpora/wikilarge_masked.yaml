description: WikiLarge as its makers masked it
language: en
licence: None stated; Wikipedia text (CC BY-SA)
credit: Zhang and Lapata 2017
direction: simplify
treebank: true
splits:
  train:
    source: wikilarge/wiki.full.aner.train.src
    references: wikilarge/wiki.full.aner.train.dst
  valid:
    source: wikilarge/wiki.full.aner.valid.src
    references: wikilarge/wiki.full.aner.valid.dst
  test:
    source: wikilarge/wiki.full.aner.test.src
    references: wikilarge/wiki.full.aner.test.dst

downloads:
  wikilarge/wiki.full.aner.train.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.train.src
    git_blob: 2484293141fc20dade9998379e1ef48ad1feb58d
  wikilarge/wiki.full.aner.train.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.train.dst
    git_blob: 2b1a1bcd949054f0e57a22f7dbc898dfc7f1c24f
  wikilarge/wiki.full.aner.valid.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.valid.src
    sha256: d615d952463ead46e8f0e8d7d80c46b07209beee403827d8cab0f984c3a7b2fe
  wikilarge/wiki.full.aner.valid.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.valid.dst
    sha256: 0ef6beea9f4378010a4700ba8b586fd8c478e98ee545af12c5ba263522f88f70
  wikilarge/wiki.full.aner.test.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.test.src
    sha256: be3d506ce899da0c1ea7333612040087510195b380dbd2f0ba641048dcfcb779
  wikilarge/wiki.full.aner.test.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.test.dst
    sha256: ca86ea8a5a8962cae5d55dd17843bc5a27fb247156621443a3b97b82174ff3b7
