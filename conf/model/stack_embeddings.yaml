# The stack with frozen sentence embeddings as one more view. Needs the `embeddings` extra.
defaults:
  - stack
  - _self_

members:
  embeddings:
    _target_: pipeline.models.stack.RadialRidge
    input:
      weighting: embeddings
      encoder: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name, or a folder
      cache: auto  # cache/embeddings in output_dir; null keeps nothing
