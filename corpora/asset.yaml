description: ASSET, 10 references for each sentence
language: en
licence: CC BY-NC 4.0
credit: Alva-Manchego, Martin, Bordes, Scarton, Sagot and Specia 2020
direction: simplify
splits:
  valid:
    source: asset/asset.valid.orig
    references:
      - asset/asset.valid.simp.0
      - asset/asset.valid.simp.1
      - asset/asset.valid.simp.2
      - asset/asset.valid.simp.3
      - asset/asset.valid.simp.4
      - asset/asset.valid.simp.5
      - asset/asset.valid.simp.6
      - asset/asset.valid.simp.7
      - asset/asset.valid.simp.8
      - asset/asset.valid.simp.9
  # 250 of the validation sources, for a model that trains on the references of the others.
  tune: {include: asset_valid, every: 8}
  test:
    source: asset/asset.test.orig
    references:
      - asset/asset.test.simp.0
      - asset/asset.test.simp.1
      - asset/asset.test.simp.2
      - asset/asset.test.simp.3
      - asset/asset.test.simp.4
      - asset/asset.test.simp.5
      - asset/asset.test.simp.6
      - asset/asset.test.simp.7
      - asset/asset.test.simp.8
      - asset/asset.test.simp.9

downloads:
  asset/asset.valid.orig:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.orig
    sha256: 83dca90b5c53365a9c4a70222aed129c6df3c3f6b5da82ee94312e179b93fff1
  asset/asset.valid.simp.0:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.0
    sha256: 27b0c4a40c91b875c82a8ed76ff7cf0476b03a3a6998a2e3ef6e18000efda624
  asset/asset.valid.simp.1:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.1
    sha256: 5043e9db5934c3d538b91f56d23466177813896da10f153d2b16c0c415ac5e84
  asset/asset.valid.simp.2:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.2
    sha256: 578dd487cf03f6f66bb4acd2c44b464c3ac9fb42dc64b8e6afd391778ebc7ea7
  asset/asset.valid.simp.3:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.3
    sha256: 4ab95ba6f7a60adde2f57201c0b749384ce64c97f8378fb0ab185367709a8386
  asset/asset.valid.simp.4:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.4
    sha256: f6f1d4bf9f87b532b37d7f5700ec384f817dba10247c91df629e1f6eee6c3aa9
  asset/asset.valid.simp.5:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.5
    sha256: 182114cfbb2960358b0e2d71737ead9a2abb0c27d3f65281335f079ae4447e3b
  asset/asset.valid.simp.6:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.6
    sha256: aba27b505dad048982e902a04c4ffc5ab9e926b38d2383920aea798fd42de376
  asset/asset.valid.simp.7:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.7
    sha256: 73d7983107eca6b98a9aec62ea75ea8d5adf313755b7e105608f212dead124cd
  asset/asset.valid.simp.8:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.8
    sha256: 58f8e1109d87a4e3c5403705b8782750bb849cb8389a698156e00ca6512dd5c4
  asset/asset.valid.simp.9:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.valid.simp.9
    sha256: 35a861e174ce5458fdcd1866e49aa84297fcb6b51fd98d6633b71932a646832e
  asset/asset.test.orig:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.orig
    sha256: 673ceb2672a37168a52040d75e16f9ffd1e3777b9f68e19207f2adf6542723f1
  asset/asset.test.simp.0:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.0
    sha256: 66f36029d0c732eb92886021faefe531c6cfd0a32bdbe7ae4aa97fd45bd1b046
  asset/asset.test.simp.1:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.1
    sha256: d323ceb364abbe84c79b14b028aa1ff563cd94955fbab19049612548dbb0f83f
  asset/asset.test.simp.2:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.2
    sha256: 786b55f8425ce4a993e98be5e2bea9ef87bf536b96dc13f7a57c4733fdb63e06
  asset/asset.test.simp.3:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.3
    sha256: e211c9e2ede1dfe315097132dbe4feda76b309bdc636a5394cb5d2664ba5bf52
  asset/asset.test.simp.4:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.4
    sha256: 37be9cf0592c0f68d87848dc9c442fe62f344518c1993896c00788bf943b755d
  asset/asset.test.simp.5:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.5
    sha256: 8485210573a3bd76116de8e978b227677c6c207111a4938729397c4e603dfa46
  asset/asset.test.simp.6:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.6
    sha256: f0cb3ab823d23203ea044f81bd7e67cc823db0632095e43b78a54a9891a0b0a8
  asset/asset.test.simp.7:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.7
    sha256: 35cbb8b9964252a1470607634f19ad946c6bc2951b3e500eedd826baf12bd3c8
  asset/asset.test.simp.8:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.8
    sha256: 047b6419590b88f93b435d3177bba1883dc9c0dc178676e48470b408236446f4
  asset/asset.test.simp.9:
    url: https://raw.githubusercontent.com/facebookresearch/asset/9d659040d0d8/dataset/asset.test.simp.9
    sha256: 3f5745e4f2743563b88ea4284ec35fa4ddb68d62de80b63ffb87751b998fe6b8
