# The deep rectifier network: three layers of 1,000 rectifiers.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.DeepRectifierNetwork
input: {max_features: recipe.top_terms}
hidden: [1000, 1000, 1000]
input_scale: 4.0  # the length that documents are scaled to
l1_rescale: true  # restore each layer's initial L1 norm after every epoch
learning_rate: 0.04
batch_size: 10
weight_decay: 0.0001
max_epochs: recipe.max_epochs  # conf/recipe/ holds these values; any that you set here wins
final_epochs: recipe.final_epochs  # at the end, on the validation documents too
label_smoothing: recipe.label_smoothing
patience: 2
validation_fraction: 0.1
min_epoch_steps: 300  # a small corpus is passed over several times in an epoch
sampling_lambda: 0.0  # 0 keeps the class frequencies, 1 makes them equal
skip_below: 0.01  # documents with a smaller output error get no gradient; 0 is exact
shared: recipe.shared  # true: one network for all labels, with a two-way head for each
compact: recipe.compact  # round the trained weights, to a seventh of their size
backend: fast  # or torch, the reference
search:
  input_scale: {low: 1.0, high: 20.0, log: true}
  learning_rate: {low: 0.01, high: 0.08, log: true}
  weight_decay: {low: 0.00001, high: 0.01, log: true}
