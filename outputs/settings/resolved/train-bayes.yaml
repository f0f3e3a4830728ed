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
code: 8c07dbbc2e7fc3ba
