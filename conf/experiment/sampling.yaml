# @package _global_
# Probabilistic sampling from λ = 0 to 1, plotted for the three rarest classes.
sweeps:
  - data=reuters_top10 model=drn model.sampling_lambda=0.0,0.25,0.5,0.75,1.0
