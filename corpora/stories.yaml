description: 29 children's stories from Storybooks Canada, as plain text with no targets
language: en
licence: CC BY
credit: The authors named in each file; the African Storybook and Storybooks Canada
splits:
  train:
    - {source: stories/en/0001_a-very-tall-man.md, format: document}
    - {source: stories/en/0004_goat-dog-and-cow.md, format: document}
    - {source: stories/en/0006_anansi-and-wisdom.md, format: document}
    - {source: stories/en/0008_what-are-you-doing.md, format: document}
    - {source: stories/en/0027_decision.md, format: document}
    - {source: stories/en/0052_simbegwire.md, format: document}
    - {source: stories/en/0066_nozibele-and-the-three-hairs.md, format: document}
    - {source: stories/en/0072_the-honeyguides-revenge.md, format: document}
    - {source: stories/en/0087_i-like-to-read.md, format: document}
    - {source: stories/en/0089_khalai-talks-to-plants.md, format: document}
    - {source: stories/en/0141_chicken-and-millipede.md, format: document}
    - {source: stories/en/0156_the-hungry-crocodile.md, format: document}
    - {source: stories/en/0210_tingi-and-the-cows.md, format: document}
    - {source: stories/en/0262_magozwe.md, format: document}
    - {source: stories/en/0296_tom-the-banana-seller.md, format: document}
    - {source: stories/en/0315_sakimas-song.md, format: document}
    - {source: stories/en/0324_the-day-i-left-home-for-the-city.md, format: document}
    - {source: stories/en/0337_children-of-wax.md, format: document}
    - {source: stories/en/0342_punishment.md, format: document}
  test:
    - {source: stories/en/0095_zama-is-great.md, format: document}
    - {source: stories/en/0110_a-tiny-seed-the-story-of-wangari-maathai.md, format: document}
    - {source: stories/en/0111_why-hippos-have-no-hair.md, format: document}
    - {source: stories/en/0158_hen-and-eagle.md, format: document}
    - {source: stories/en/0201_donkey-child.md, format: document}
    - {source: stories/en/0243_holidays-with-grandmother.md, format: document}
    - {source: stories/en/0291_what-vusis-sister-said.md, format: document}
    - {source: stories/en/0294_grandmas-bananas.md, format: document}
    - {source: stories/en/0302_fire.md, format: document}
    - {source: stories/en/0327_counting-animals.md, format: document}

downloads:
  stories/en/0001_a-very-tall-man.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0001_a-very-tall-man.md
    sha256: 4fbf2cccbea358933c9960229d2fc509cdd26c6e483216be80c6b20afb2e869c
  stories/en/0004_goat-dog-and-cow.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0004_goat-dog-and-cow.md
    sha256: 37a94dc6188d5d1f039e9f0fa0fe4cc3cdcc54c65163cbb92f2c1eeb5dcf3a52
  stories/en/0006_anansi-and-wisdom.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0006_anansi-and-wisdom.md
    sha256: 10443df452ac05b0efeeb038168d848e0496129efcf81bb3b173d847c05ba321
  stories/en/0008_what-are-you-doing.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0008_what-are-you-doing.md
    sha256: 188eeccc3f8f990fee46ba3f160366764b36d9293ef1406b93cc62df1eccbbc1
  stories/en/0027_decision.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0027_decision.md
    sha256: a4d058ab621973c179804bef43ff84a75746d4f62c938a9f6be70d99c140b156
  stories/en/0052_simbegwire.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0052_simbegwire.md
    sha256: 2ce46f86ba37d3be7faa34ca7d05a3a4db7d8048a4832397ae706dbb1610a7a1
  stories/en/0066_nozibele-and-the-three-hairs.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0066_nozibele-and-the-three-hairs.md
    sha256: 11b7199f8c469d4f164be575a6e96dca40d1a4c464538fe85eca5d51d6c1c2f2
  stories/en/0072_the-honeyguides-revenge.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0072_the-honeyguides-revenge.md
    sha256: 39c45f28a597e105141400632149a8112f2f47caee64003e8473c811c7bc7ec3
  stories/en/0087_i-like-to-read.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0087_i-like-to-read.md
    sha256: 841e2fb5dfce0ea030dd956be498a97a7d757e5aca189c5ff8930f65cf37ecd2
  stories/en/0089_khalai-talks-to-plants.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0089_khalai-talks-to-plants.md
    sha256: e4b6404f0f2c52ab2caaf964aa6f866cf4cdd35d9036d019be5fc4cd776942a6
  stories/en/0095_zama-is-great.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0095_zama-is-great.md
    sha256: b8258fbe933abf5521341f8c56b95800e889ef70356b5671819e591f4a94b9c6
  stories/en/0110_a-tiny-seed-the-story-of-wangari-maathai.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0110_a-tiny-seed-the-story-of-wangari-maathai.md
    sha256: 26380f8e67773cc1f493d0c2d84c8651e41e7281a6288966709d8e80694ba783
  stories/en/0111_why-hippos-have-no-hair.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0111_why-hippos-have-no-hair.md
    sha256: 9b45e8e999d4e441b3362e14059cc77eae9cc7e59b86542565b2d9585a5bc618
  stories/en/0141_chicken-and-millipede.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0141_chicken-and-millipede.md
    sha256: d0cff1f6dded6dae3e2ef6c7c73a4aeb9f1a15a825293b033b4d7cb7f796e738
  stories/en/0156_the-hungry-crocodile.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0156_the-hungry-crocodile.md
    sha256: ce72a0b69846985b9f0818bee8b56a8fd792903ad6aa252cda1d8bdc109af0b6
  stories/en/0158_hen-and-eagle.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0158_hen-and-eagle.md
    sha256: c387c6682322e33d0a4ca2e0c5fc75fa9c4d3dc583d132d71980115308e7bede
  stories/en/0201_donkey-child.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0201_donkey-child.md
    sha256: 62b21da246dfa854c324b2656fd362b1cbc922b05149de0b9cce95460d189dfe
  stories/en/0210_tingi-and-the-cows.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0210_tingi-and-the-cows.md
    sha256: 059a53b8eafed084ca0339335f7c421ef64e17a068dde07545c9763ccf30a1e1
  stories/en/0243_holidays-with-grandmother.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0243_holidays-with-grandmother.md
    sha256: 4dc22bddd286d4b57e0d1b1e74bfa66633f119c111be3f635425ac4c13087325
  stories/en/0262_magozwe.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0262_magozwe.md
    sha256: 17cca581cb243f9aee884c7405434c7c0474c4b1a5f3fc435c9652d3e38fd1f6
  stories/en/0291_what-vusis-sister-said.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0291_what-vusis-sister-said.md
    sha256: c8426f9435eac1ba0f857f924805429666da755abfca6184689b3d9efb798d6c
  stories/en/0294_grandmas-bananas.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0294_grandmas-bananas.md
    sha256: 934f4d98a3112def848096459e3033cbf9a299c2fd53823fc41e39062a991458
  stories/en/0296_tom-the-banana-seller.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0296_tom-the-banana-seller.md
    sha256: 62e91168e3ec0ecbc2e604baf73c33b1b69ee65848ae5199fc25c6bfcf71efa7
  stories/en/0302_fire.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0302_fire.md
    sha256: 8b2eab28d9ae11962f66cfd1fb42459d8b4f6e742ea398e5d96328e4f1ae6e12
  stories/en/0315_sakimas-song.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0315_sakimas-song.md
    sha256: 19f8c60e2f3ff4399cce4fb617ee0f9ad5c61b13a7c0331a0f9d011ddbca82c7
  stories/en/0324_the-day-i-left-home-for-the-city.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0324_the-day-i-left-home-for-the-city.md
    sha256: 087cc98065e05f8a09a19afec3423c80206cb621e60f758a8170aeb3f6388982
  stories/en/0327_counting-animals.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0327_counting-animals.md
    sha256: b0538593457e44adb0c6b33a3e05c5062930f95c146226dadf250a1e97ca88bb
  stories/en/0337_children-of-wax.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0337_children-of-wax.md
    sha256: 805b0a167d90bcb25e47de2a6296d57c29b42904b02952c422d4c5327a08cfb0
  stories/en/0342_punishment.md:
    url: https://raw.githubusercontent.com/global-asp/sbc-source/0478aa7e1316/en/0342_punishment.md
    sha256: 09250e771c10a4dd548e9a99427e0a1835b1439e9241e679895abe26dc922d7b
