description: OneStopEnglish, news sentences rewritten by teachers at three levels
language: en
licence: CC BY-SA 4.0
credit: Vajjala and Lučić 2018
direction: simplify
splits:
  train:
    - {pairs: onestopenglish/ADV-ELE.txt, format: onestopenglish}
    - {pairs: onestopenglish/ADV-INT.txt, format: onestopenglish}
    - {pairs: onestopenglish/ELE-INT.txt, format: onestopenglish, swap: true}

downloads:
  onestopenglish/ADV-ELE.txt:
    url: https://raw.githubusercontent.com/nishkalavallabhi/OneStopEnglishCorpus/37f8db3945cd/Sentence-Aligned/ADV-ELE.txt
    sha256: d2fb973aecb9a39a3e9f588d89ea9412a4ef32fcac7dae24ef7d94ab81812773
  onestopenglish/ADV-INT.txt:
    url: https://raw.githubusercontent.com/nishkalavallabhi/OneStopEnglishCorpus/37f8db3945cd/Sentence-Aligned/ADV-INT.txt
    sha256: d4836924b53740eab5cf6a555ab7bd95627bcc7c8750bf8336533ee9897c8950
  onestopenglish/ELE-INT.txt:
    url: https://raw.githubusercontent.com/nishkalavallabhi/OneStopEnglishCorpus/37f8db3945cd/Sentence-Aligned/ELE-INT.txt
    sha256: 284eccf5916d8e50d9b2c80c3de2f4d30d936391c6c4c9010199c42988f2af2f
