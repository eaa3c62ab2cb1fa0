description: PLABA, sentences of medical abstracts in plain language, split by question
language: en
licence: Not seen for the data; the repository of this copy is MIT
credit: Attal, Ondov and Demner-Fushman 2023
direction: simplify
splits:
  train: &questions {pairs: plaba/data.json, format: plaba}
  valid: *questions
  test: *questions

downloads:
  plaba/data.json:
    url: https://raw.githubusercontent.com/mcmaniou/ExplainableTextSimplification/bc769ef2b03b/data/NATURE_PLABA/data.json
    sha256: 45debb5546aed99bdd558622e546ce9a5cee75cfe9b2497f870cf006cdd288cc
