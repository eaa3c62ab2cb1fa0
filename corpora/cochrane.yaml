description: Cochrane, passages of medical reviews and their plain-language summaries
language: en
licence: CC BY 4.0
credit: Devaraj, Marshall, Wallace and Li 2021; texts by Cochrane review authors
direction: simplify
paragraphs: true
splits:
  train: {source: cochrane/train.source, references: cochrane/train.target}
  valid: {source: cochrane/val.source, references: cochrane/val.target}
  test: {source: cochrane/test.source, references: cochrane/test.target}

downloads:
  cochrane/train.source:
    url: https://raw.githubusercontent.com/AshOlogn/Paragraph-level-Simplification-of-Medical-Texts/edf6504ea28b2458ec6b4c172482ad15387aeeef/data/data-1024/train.source
    git_blob: 36bc74cb0d56c5da2a58c926c54296195ba2f0b9
  cochrane/train.target:
    url: https://raw.githubusercontent.com/AshOlogn/Paragraph-level-Simplification-of-Medical-Texts/edf6504ea28b2458ec6b4c172482ad15387aeeef/data/data-1024/train.target
    git_blob: bca3f8dda7df4ef602f013c8966edfa33aeada33
  cochrane/val.source:
    url: https://raw.githubusercontent.com/AshOlogn/Paragraph-level-Simplification-of-Medical-Texts/edf6504ea28b2458ec6b4c172482ad15387aeeef/data/data-1024/val.source
    sha256: 101957b3b773ff0ff7e6b62a1b23a345d2dd98304874c0a4021dd48edb09447d
  cochrane/val.target:
    url: https://raw.githubusercontent.com/AshOlogn/Paragraph-level-Simplification-of-Medical-Texts/edf6504ea28b2458ec6b4c172482ad15387aeeef/data/data-1024/val.target
    sha256: 4a2ebbe3ceb47738a1458bc229d209da1c8ebd7e7cbc17b963b94ce343bcc12b
  cochrane/test.source:
    url: https://raw.githubusercontent.com/AshOlogn/Paragraph-level-Simplification-of-Medical-Texts/edf6504ea28b2458ec6b4c172482ad15387aeeef/data/data-1024/test.source
    sha256: 953644e1a14a484c50fc3697433d772155ce3f117843d2005ee35e94ee39814f
  cochrane/test.target:
    url: https://raw.githubusercontent.com/AshOlogn/Paragraph-level-Simplification-of-Medical-Texts/edf6504ea28b2458ec6b4c172482ad15387aeeef/data/data-1024/test.target
    sha256: d5a2dbac13f2a471e374b1689178d8d1259e98bfc52015559162f9f4656ac70b
