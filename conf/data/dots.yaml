# Synthetic points in the plane: sixteen dots coloured like a chessboard.
defaults:
  - override /split@_global_.split: official

_target_: pipeline.corpora.shapes.generate_shape
shape: dots
numeric: true  # points, not text
