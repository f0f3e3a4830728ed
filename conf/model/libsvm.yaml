# LIBSVM with a linear kernel.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.LibSVM
C: 1.0
search:
  C: {low: 0.1, high: 100.0, log: true}
