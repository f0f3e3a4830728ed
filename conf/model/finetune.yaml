# A pretrained encoder, trained end to end. Needs the `embeddings` extra.
defaults:
  - /features/documents@input
  - _self_

_target_: pipeline.models.FineTunedEncoder
encoder: auto  # a Hugging Face name, NAME@REVISION or a folder
max_tokens: 256  # word pieces in a window
windows: auto  # the most that are read of a text; auto chooses on held-out folds
fade: auto  # whether later windows count for less
epochs: auto  # 3, or up to 10 with few texts
learning_rate: auto  # 0.0002 for MiniLM, and less for larger encoders
batch_size: 32
label_smoothing: 0.05
precision: auto  # bfloat16 where the hardware has it, else float32
cache: auto  # for the frozen vectors that choose the encoder and start the classifier
search:
  learning_rate: {low: 0.00002, high: 0.0004, log: true}
