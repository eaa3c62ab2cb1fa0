description: WikiSmall (PWKP)
language: en
licence: None stated; Wikipedia text (CC BY-SA)
credit: Zhu, Bernhard and Gurevych 2010; Zhang and Lapata 2017
direction: simplify
treebank: true
splits:
  train:
    source: wikismall/PWKP_108016.tag.80.aner.ori.train.src
    references: wikismall/PWKP_108016.tag.80.aner.ori.train.dst
  valid:
    source: wikismall/PWKP_108016.tag.80.aner.ori.valid.src
    references: wikismall/PWKP_108016.tag.80.aner.ori.valid.dst
  test:
    source: wikismall/PWKP_108016.tag.80.aner.ori.test.src
    references: wikismall/PWKP_108016.tag.80.aner.ori.test.dst
held_out: [asset_valid, asset_test, turkcorpus_valid, turkcorpus_test]

downloads:
  wikismall/PWKP_108016.tag.80.aner.ori.train.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikismall/PWKP_108016.tag.80.aner.ori.train.src
    git_blob: 5bfd521f09286780d1aa1c55b6c1ddece0af46ff
  wikismall/PWKP_108016.tag.80.aner.ori.train.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikismall/PWKP_108016.tag.80.aner.ori.train.dst
    git_blob: c4a902a448c9c5468e69ef7a1420c9b87d363cd6
  wikismall/PWKP_108016.tag.80.aner.ori.valid.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikismall/PWKP_108016.tag.80.aner.ori.valid.src
    sha256: 9f099a27d6f2ffd5a90986a11f3afb572e802fb0424bde5796802e4fc34144fe
  wikismall/PWKP_108016.tag.80.aner.ori.valid.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikismall/PWKP_108016.tag.80.aner.ori.valid.dst
    sha256: d154d557a4389bd2b6eb3db621a2231e164b16978384710c7c7bec12538558ae
  wikismall/PWKP_108016.tag.80.aner.ori.test.src:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikismall/PWKP_108016.tag.80.aner.ori.test.src
    sha256: 1328b9654d46c816b930da0d34a013e24ec701b388d3448993412b1540c713ec
  wikismall/PWKP_108016.tag.80.aner.ori.test.dst:
    url: https://raw.githubusercontent.com/louismartin/dress-data/d99d8846bde641d96eaaa67e6a3a16c15e90cfd1/data-simplification/wikismall/PWKP_108016.tag.80.aner.ori.test.dst
    sha256: 13aad7d77ae7444f22a6c201688731e9f20c7e9a689387d17e3608b24c588eb9
