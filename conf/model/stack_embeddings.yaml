# The stack with a frozen pretrained encoder as one more view. Needs the `embeddings` extra.
defaults:
  - stack
  - _self_

members:
  embeddings:
    _target_: pipeline.models.encoders.KernelHead
    input:
      weighting: embeddings
      encoder: auto  # a Hugging Face name, NAME@REVISION or a folder
      max_tokens: 256
      windows: auto
      fade: auto
      cache: auto  # cache/embeddings in output_dir; null keeps nothing
  embeddings_ridge:  # on the vectors as they come, which gives a smoother fit
    _target_: pipeline.models.stack.RadialRidge
    input: ${..embeddings.input}
