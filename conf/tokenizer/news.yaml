# English word stems, with the headline counted three times.
defaults:
  - stems
  - _self_

title_weight: 3
