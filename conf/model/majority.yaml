# Always the commonest class or set of labels: the score to beat.
defaults:
  - /features/top_terms@input
  - _self_

_target_: pipeline.models.Majority
