# A C4.5 decision tree, with the defaults of Weka's J48.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.C45Tree
confidence: 0.25  # smaller prunes more; at most 0.5
min_leaf: 2
subtree_raising: true
search:
  confidence: {low: 0.01, high: 0.5, log: true}
  min_leaf: {choices: [1, 2, 4, 8]}
