# ann with probabilistic sampling: every class is drawn equally often.
defaults:
  - ann
  - _self_

sampling_lambda: 1.0
