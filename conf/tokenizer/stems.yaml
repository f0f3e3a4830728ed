# English word stems, without stop words or digits.
defaults:
  - words
  - _self_

stemmer: english
