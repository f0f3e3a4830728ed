# A linear SVM (liblinear) on all terms.
defaults:
  - /features/tfidf@input
  - _self_

_target_: pipeline.models.LinearSVM
input: {max_features: recipe.all_terms}
C: auto  # chosen on validation data, or a positive number
search:
  C: {low: 0.01, high: 100.0, log: true}
