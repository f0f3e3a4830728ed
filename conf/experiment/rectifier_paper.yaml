# @package _global_
# Grósz and Nagy T. 2014: every model in both tables.
sweeps:
  - data=reuters_top10 model=drn,ann,smo,libsvm,j48,drn_ps,ann_ps
