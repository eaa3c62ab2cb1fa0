description: D-Wikipedia, the openings of Wikipedia articles, lower-cased and tokenised
language: en
licence: GPL-3.0 (repository licence); Wikipedia text (CC BY-SA)
credit: Sun, Jin and Wan 2021
direction: simplify
paragraphs: true
# The text stays tokenised, because D-SARI splits it at spaces and published scores rest on that.
splits:
  valid: {source: dwikipedia/valid.src, references: dwikipedia/valid.tgt}
  test: {source: dwikipedia/test.src, references: dwikipedia/test.tgt}

downloads:
  dwikipedia/valid.src:
    url: https://raw.githubusercontent.com/RLSNLP/Document-level-text-simplification/f72cab9f26558cd211b38e3bb950a8d14c51535a/Dataset/valid.src
    sha256: ad607058957cd9b44110937ca19754d3a1272688ae24c0f283f25d38d45a42a3
  dwikipedia/valid.tgt:
    url: https://raw.githubusercontent.com/RLSNLP/Document-level-text-simplification/f72cab9f26558cd211b38e3bb950a8d14c51535a/Dataset/valid.tgt
    sha256: 66dfa550f709fc6eb14dcb0f4db90b48307d0f869bb7c3a4912b99293520f3a5
  dwikipedia/test.src:
    url: https://raw.githubusercontent.com/RLSNLP/Document-level-text-simplification/f72cab9f26558cd211b38e3bb950a8d14c51535a/Dataset/test.src
    git_blob: 67eba900d882d06fa58033c71a73f85a26b16b02
  dwikipedia/test.tgt:
    url: https://raw.githubusercontent.com/RLSNLP/Document-level-text-simplification/f72cab9f26558cd211b38e3bb950a8d14c51535a/Dataset/test.tgt
    sha256: d8056b7f2ac2705bd398cd3da9ad7d5a52584d24aecc6157a144d6868987e820
