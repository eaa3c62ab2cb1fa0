description: TSAR 2025, paragraphs that are each to be simplified to A2 and to B1
language: en
licence: CC BY-NC 4.0
credit: Alva-Manchego, Stodden, Imperial, Barayan, North and Tayyar Madabushi 2025
direction: simplify
paragraphs: true
splits:
  trial: {pairs: tsar2025/tsar2025_trial.jsonl, format: tsar}
  valid: tsar2025_trial
  test: {pairs: tsar2025/tsar2025_test.jsonl, format: tsar}

downloads:
  tsar2025/tsar2025_trial.jsonl:
    url: https://raw.githubusercontent.com/imperialite/tsar-2025-shared-task/0ddceeb3f9d3/data/tsar2025_trial.jsonl
    sha256: 4a9e32c55eb85fc31dd50c7cc5ce0ee210176b31edc7f0fd7c10eaed3a786de0
  tsar2025/tsar2025_test.jsonl:
    url: https://raw.githubusercontent.com/imperialite/tsar-2025-shared-task/0ddceeb3f9d3/data/tsar2025_test.jsonl
    sha256: c3df44e22c5e353008d4d40f20342d28f279662d2df0d56771cadf84b798f380
