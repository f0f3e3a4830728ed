tokenizer:
  language: english
  stop_words: true
  digits: false
  emoji: true
  stemmer: english
  ngrams: 1
  title_weight: 3
code: c8d487528806495c
