# Unit-length tf-idf of 2,000 terms, as in the rectifier paper. docs/models/networks.md has our
# choices for what the paper leaves open.
defaults:
  - tfidf
  - _self_

max_features: 2000
selection: frequency
chi2_power: 0.25  # terms that tell the classes apart weigh more; 0 is plain tf-idf
