# Unit-length tf-idf of 2,000 terms, as in the rectifier paper.
defaults:
  - tfidf
  - _self_

max_features: 2000
selection: chi2
