# Stop words, digits and word pairs as the training documents call for, in their own language.
defaults:
  - words
  - _self_

stop_words: fitted
language: fitted
digits: fitted
ngrams: fitted
