defaults:
  - _self_
  - features/tfidf@model.input  # for a model that declares no input
  - tokenizer: fitted
  - recipe: fitted  # a value such as recipe.max_epochs, in a model's file, is read from here
  - split: holdout
  - features: declared
  - data: reuters_top10  # after these, since a corpus may bring its own
  - model: drn
  - experiment: null

seed: 0
n_jobs: -1  # all cores; only finetune's results depend on it
device: cpu
output_dir: outputs
resume: false
keep_model: auto  # auto keeps the model unless the run is one of several seeds or folds
metric: null      # micro_f1, macro_f1 or accuracy, to rank, tune and set thresholds; null picks one

data:
  name: null  # what runs and tables call the data; null takes the corpus's or the file's name
  classes: null  # a file with a row per class: class, and perhaps description, parent and also

split:
  train_size: null   # keep the labels of only this many training documents, which may be 0
  per_class: null    # or of this many in each class; the others become unlabelled
  validation: false  # score on a fifth of the training side, and leave the test side unseen

tune: false
tuning:
  trials: 20
  seconds: null      # start no trial after this long
  folds: 1           # inner folds; 1 holds out a fifth of the training side
  thresholds: false  # give each class its own threshold, in place of the recipe's decision rule

download:
  timeout: 30  # seconds
  conda: true  # fall back on conda-forge's nltk_data when the publisher can't be reached

# What `dvc repro` runs.
dvc:
  models: [drn, ann, bayes]
  files: {}      # your own documents, such as {path: tickets.csv, test_path: later.csv}
  overrides: []  # as on the command line, such as [split=official, seed=1]

hydra:
  job:
    name: pipeline
  output_subdir: null
