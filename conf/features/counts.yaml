# Raw counts over the whole vocabulary.
defaults:
  - tfidf
  - _self_

weighting: counts
