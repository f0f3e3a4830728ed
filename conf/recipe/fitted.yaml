# A vocabulary and training that fit the data. `fitted` is settled from the training side.
# Any recipe but `paper` also chooses the decision rule for several labels on held-out documents.
top_terms: fitted
all_terms: fitted
pool_terms: null
pair_weight: 0.6
shared: fitted
max_epochs: fitted
final_epochs: 2
label_smoothing: fitted
compact: true
fold: case
