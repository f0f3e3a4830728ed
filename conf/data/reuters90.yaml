# Reuters ApteMod with all 90 topics: 10,788 stories, multi-label. Try model.shared=true.
defaults:
  - reuters_top10
  - _self_
  - override /split@_global_.split: official

top: null
