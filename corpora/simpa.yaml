description: SimPA, lexical and syntactic simplifications of public-administration sentences
language: en
licence: None stated
credit: Scarton, Paetzold and Specia 2018
direction: simplify
splits:
  train:
    - {source: simpa/ls.original, references: simpa/ls.simplified}
    - {source: simpa/ss.original, references: simpa/ss.simplified}

downloads:
  simpa/ls.original:
    url: https://raw.githubusercontent.com/SIMPATICOProject/simpa/6e0c011d0166/ls.original
    sha256: 58f8048b11af4938f2724b7f4fc0be1075da994d8055ebd8b2f947bd9ac02bbf
  simpa/ls.simplified:
    url: https://raw.githubusercontent.com/SIMPATICOProject/simpa/6e0c011d0166/ls.simplified
    sha256: 9485abd5a616f0581066c1fcb49671db7e39c8552e5c5a6809b6d895bc7b0786
  simpa/ss.original:
    url: https://raw.githubusercontent.com/SIMPATICOProject/simpa/6e0c011d0166/ss.original
    sha256: 5d708212e0997ac7ae8224aeb67aeeb41c6d89f5e87fae3b6b8df8d2a9fa23d1
  simpa/ss.simplified:
    url: https://raw.githubusercontent.com/SIMPATICOProject/simpa/6e0c011d0166/ss.simplified
    sha256: 53cc73c4b47b0245211b884b67440dbc4a00dfeb58e6aeca446bf26ef1d98931
