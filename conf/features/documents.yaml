# The documents themselves, for a model that builds its own features.
defaults:
  - tfidf
  - _self_

weighting: documents
