# Words, their pairs and character n-grams as the training documents call for, in any language.
defaults:
  - words
  - _self_

stop_words: fitted
language: fitted
digits: fitted
ngrams: fitted
terms: fitted
fold: fitted
