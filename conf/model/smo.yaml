# A linear SVM with the defaults of Weka's SMO: attributes scaled to 0..1.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.SMO
input: {max_features: recipe.top_terms}
C: 1.0
search:
  C: {low: 0.01, high: 10.0, log: true}
