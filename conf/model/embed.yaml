# A frozen pretrained encoder under a calibrated classifier. Needs the `embeddings` extra.
defaults:
  - /features/documents@input
  - _self_

_target_: pipeline.models.FrozenEncoder
encoder: auto  # a Hugging Face name, NAME@REVISION or a folder
max_tokens: 256  # word pieces in a window
windows: auto  # the most that are read of a text; auto chooses on held-out folds
fade: auto  # whether later windows count for less
alpha: auto  # the ridge penalty; auto chooses it on held-out folds
gamma: 0.5
landmarks: 3000
cache: auto  # cache/embeddings in output_dir; null keeps nothing
search:
  gamma: {low: 0.1, high: 2.0, log: true}
