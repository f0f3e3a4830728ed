# Maximum entropy, or logistic regression, on all terms.
defaults:
  - /features/tfidf@input
  - _self_

_target_: pipeline.models.MaxEnt
input: {max_features: recipe.all_terms}
C: auto  # chosen on validation data, or a positive number
search:
  C: {low: 0.1, high: 10000.0, log: true}
