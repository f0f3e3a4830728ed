# The rectifier paper's vocabulary and training, whatever the data. The papers' corpora use this.
# With several labels, a model keeps its own decisions.
top_terms: 2000
all_terms: null
pool_terms: 10000
pair_weight: 1.0
shared: false
max_epochs: 30
final_epochs: 0
label_smoothing: 0.0
compact: false
fold: lower
