# Raw counts of every term that occurs in at least two training documents.
defaults:
  - tfidf
  - _self_

weighting: counts
min_df: 2
