description: TurkCorpus, truecased and detokenised, 8 references for each sentence
language: en
licence: GPL-3.0
credit: Xu, Napoles, Pavlick, Chen and Callison-Burch 2016; Alva-Manchego et al. 2019
direction: simplify
splits:
  valid:
    source: turkcorpus/tune.truecase.detok.orig
    references:
      - turkcorpus/tune.truecase.detok.simp.0
      - turkcorpus/tune.truecase.detok.simp.1
      - turkcorpus/tune.truecase.detok.simp.2
      - turkcorpus/tune.truecase.detok.simp.3
      - turkcorpus/tune.truecase.detok.simp.4
      - turkcorpus/tune.truecase.detok.simp.5
      - turkcorpus/tune.truecase.detok.simp.6
      - turkcorpus/tune.truecase.detok.simp.7
  test:
    source: turkcorpus/test.truecase.detok.orig
    references:
      - turkcorpus/test.truecase.detok.simp.0
      - turkcorpus/test.truecase.detok.simp.1
      - turkcorpus/test.truecase.detok.simp.2
      - turkcorpus/test.truecase.detok.simp.3
      - turkcorpus/test.truecase.detok.simp.4
      - turkcorpus/test.truecase.detok.simp.5
      - turkcorpus/test.truecase.detok.simp.6
      - turkcorpus/test.truecase.detok.simp.7

downloads:
  turkcorpus/tune.truecase.detok.orig:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.orig
    sha256: 51da01391e402cac65656d4e09961e681e74c6090ca1ffbbb8b5b44f80cd45d5
  turkcorpus/tune.truecase.detok.simp.0:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.0
    sha256: 09e6f72b9383ed8691126f521598b390d7933d5692ebe2ca4489b1aa6cc1bfbe
  turkcorpus/tune.truecase.detok.simp.1:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.1
    sha256: b1dc8cde1d0cc7a929b6f23258459836da78efe649abd8417dcdf13dac7ed865
  turkcorpus/tune.truecase.detok.simp.2:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.2
    sha256: f26c894636a70a886f847388989d12afa5e58bf32da20f44fb216a9808976bd7
  turkcorpus/tune.truecase.detok.simp.3:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.3
    sha256: 53ee129a77056026741438265f7964e797f28ed894a5e4930901cc71c682fdce
  turkcorpus/tune.truecase.detok.simp.4:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.4
    sha256: 74460d79323af3bf037b8cda7e535ef67b3a909a772ce85ab5158e5cd9131eaa
  turkcorpus/tune.truecase.detok.simp.5:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.5
    sha256: e9125867a9b27eb620cb801ec7b14646f0105ed57462455ae0af8ed0e4107445
  turkcorpus/tune.truecase.detok.simp.6:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.6
    sha256: c7f1338863e0a2bc838473ebe70ad12951b34546d518cc01afec3c840d71f63e
  turkcorpus/tune.truecase.detok.simp.7:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/tune.truecase.detok.simp.7
    sha256: e02d706d0adbe124dd71deb2326e4acc6f70a8a771df8b6732c35e7b13d47b6d
  turkcorpus/test.truecase.detok.orig:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.orig
    sha256: b5a794c4099ee24c8412d30bd2336fe8d587e571b0f38c0c923ddf8641ae6c2e
  turkcorpus/test.truecase.detok.simp.0:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.0
    sha256: 2e8f64bf4f5a58c5d7a473bbc1b36ae2771598acff767e7d6815391a1608382e
  turkcorpus/test.truecase.detok.simp.1:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.1
    sha256: c683727c987fc48955d81f207837772b913cd487c17cb9337ccb181454cb543f
  turkcorpus/test.truecase.detok.simp.2:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.2
    sha256: 7490b54a5736d8a742c873019f7c36b5425bc74b36fc2545fdea3ead49dfd3fd
  turkcorpus/test.truecase.detok.simp.3:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.3
    sha256: cd7ff9305517282f0555abc722bacbb85c6b0c5bf87a2adb0b1a79af79fd86c3
  turkcorpus/test.truecase.detok.simp.4:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.4
    sha256: b57581698db1982d8014bcda2a27e60ac06260384f531dfc91541d0ee01b7279
  turkcorpus/test.truecase.detok.simp.5:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.5
    sha256: 35bb41fb38ffc3cd155050e63557b55b580e59b5492bd1fcd319ade3b57b5854
  turkcorpus/test.truecase.detok.simp.6:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.6
    sha256: 4b786e3df6f062af311f2b935311f5d083010d878285688072999ec90c1144db
  turkcorpus/test.truecase.detok.simp.7:
    url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.7
    sha256: 7e110fc10f9aee696fea42c091840561d2b147dd18056ee826363d661befe1d8
