# Three-layer Bayes for real-valued features: a mixture of Gaussians per class.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.GaussianThreeLayerBayes
n_hidden: auto  # the most hidden nodes a class gets; auto chooses on validation data
alpha: auto     # the fraction of the largest feature variance added to every variance, or auto
em: soft        # or hard
n_init: 1       # runs of EM, of which the best is kept
max_iter: 100
tol: 0.001      # EM stops when it gains less than this per point
search:
  n_hidden: {choices: [1, 2, 4, 8, 16, 32]}
  alpha: {low: 0.000001, high: 0.1, log: true}
