split:
  _target_: pipeline.corpora.splits.holdout
  train_size: null
  per_class: null
  validation: false
  test_size: 0.3
  seed: 0
sample_seed: null
tokenizer:
  language: english
  stop_words: true
  digits: false
  emoji: true
  stemmer: english
  ngrams: 1
  title_weight: 3
  terms: words
  fold: lower
surveyed: false
code: ea7987c36c93a475
