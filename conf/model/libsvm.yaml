# LIBSVM with a linear kernel.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.LibSVM
input: {max_features: recipe.top_terms}
C: 1.0
search:
  C: {low: 0.1, high: 100.0, log: true}
