model:
  _target_: pipeline.models.ThreeLayerBayes
  n_hidden: auto
  alpha: auto
  shrinkage: 0.5
  em: soft
  n_init: 1
  max_iter: 100
  tol: 0.001
seed: 0
device: cpu
tune: false
code: 2d78a74d2a09b1e1
