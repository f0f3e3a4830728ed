tokenizer:
  stop_words: true
  digits: false
  emoji: true
  stemmer: english
  ngrams: 1
  title_weight: 3
code: 4d55d783836d5804
