description: WikiLarge, with its real names
language: en
licence: None stated; Wikipedia text (CC BY-SA)
credit: Zhang and Lapata 2017
direction: simplify
treebank: true
splits:
  train:
    source: wikilarge/wiki.full.aner.ori.train.src
    references: wikilarge/wiki.full.aner.ori.train.dst
  valid:
    source: wikilarge/wiki.full.aner.ori.valid.src
    references: wikilarge/wiki.full.aner.ori.valid.dst
  test:
    source: wikilarge/wiki.full.aner.ori.test.src
    references: wikilarge/wiki.full.aner.ori.test.dst
held_out: [asset_valid, asset_test, turkcorpus_valid, turkcorpus_test]

downloads:
  wikilarge/wiki.full.aner.ori.train.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.ori.train.src
    git_blob: f63a8044f7df189be41b7ec0e6313d5f3c210806
  wikilarge/wiki.full.aner.ori.train.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.ori.train.dst
    git_blob: 30c17d9396a1358594c31ead02aa62b66e33c915
  wikilarge/wiki.full.aner.ori.valid.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.ori.valid.src
    sha256: 59210fcce3cf00840d2f4cc322878c14bc5ec18ee66de46a1f6934282224f307
  wikilarge/wiki.full.aner.ori.valid.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.ori.valid.dst
    sha256: f64982a70e7c5eacd219c175b9f257a6c350560f24d0f63603dd86c9efc13188
  wikilarge/wiki.full.aner.ori.test.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.ori.test.src
    sha256: a2ce55da522bb40131b24a7fd8163ed774e81a9d55927f39a2b1ce1b762f2b2c
  wikilarge/wiki.full.aner.ori.test.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikilarge/wiki.full.aner.ori.test.dst
    sha256: 18f3aa443c4c7df40e75eb7814b8ebc4fc1d74f38f7d37d39911fc16ba8c9aa3
