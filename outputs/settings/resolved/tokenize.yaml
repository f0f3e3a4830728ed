tokenizer:
  stop_words: true
  digits: false
  stemmer: english
  ngrams: 1
  title_weight: 3
