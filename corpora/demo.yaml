description: Made-up plain sentences with richer rewrites, from a seeded generator
language: en
licence: MIT
credit: This project
direction: embellish
splits:
  train: {generate: demo_en}
  valid: {generate: demo_en}
  test: {generate: demo_en}
