tokenizer:
  stop_words: true
  digits: false
  emoji: true
  stemmer: english
  ngrams: 1
  title_weight: 3
code: d23d15f8c2e884b2
