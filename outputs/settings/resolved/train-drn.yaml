model:
  _target_: pipeline.models.DeepRectifierNetwork
  hidden:
  - 1000
  - 1000
  - 1000
  input_scale: 4.0
  l1_rescale: true
  learning_rate: 0.04
  batch_size: 10
  weight_decay: 0.0001
  max_epochs: 30
  final_epochs: 0
  label_smoothing: 0.0
  patience: 2
  validation_fraction: 0.1
  min_epoch_steps: 300
  sampling_lambda: 0.0
  skip_below: 0.01
  shared: false
  compact: false
  backend: fast
seed: 0
device: cpu
tune: false
code: 34f514308a4e6ac7
