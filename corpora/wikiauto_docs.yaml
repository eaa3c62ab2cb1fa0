description: Wiki-Auto, its validation documents whole
language: en
licence: MIT (repository licence); Wikipedia text (CC BY-SA)
credit: Jiang, Maddela, Lan, Zhong and Xu 2020; this split by Cripwell, Legrand and Gardent 2023
direction: simplify
paragraphs: true
splits:
  valid: {pairs: wikiauto_valid/wikiauto_docs_valid.csv, format: wikiauto_documents}

downloads:
  wikiauto_valid/wikiauto_docs_valid.csv:
    url: https://raw.githubusercontent.com/liamcripwell/plan_simp/cd90ed610815/examples/wikiauto_docs_valid.csv
    sha256: dedcf8c6e48b28300166b612bcb030a9b1eff50a0ff3be05abebae5a4f930084
