# drn with probabilistic sampling: every class is drawn equally often.
defaults:
  - drn
  - _self_

sampling_lambda: 1.0
