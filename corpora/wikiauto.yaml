description: Wiki-Auto, the rewritten sentences of its validation documents
language: en
licence: MIT (repository licence); Wikipedia text (CC BY-SA)
credit: Jiang, Maddela, Lan, Zhong and Xu 2020; this split by Cripwell, Legrand and Gardent 2023
direction: simplify
splits:
  valid: {pairs: wikiauto_valid/wikiauto_sents_valid.csv, format: wikiauto_sentences}

downloads:
  wikiauto_valid/wikiauto_sents_valid.csv:
    url: https://raw.githubusercontent.com/liamcripwell/plan_simp/cd90ed610815/examples/wikiauto_sents_valid.csv
    sha256: f547edf4aafe614d5b42cf22ecb615c6d5c99421744f58284881536409dbb97c
