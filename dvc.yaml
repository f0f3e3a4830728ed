vars:
  - conf/config.yaml:dvc

stages:
  # Two light steps tell the five stages when their settings, their code or a user's files changed.
  settings:
    cmd: python -m pipeline.repro settings
    deps: [conf, pipeline]
    outs:
      - outputs/settings/resolved: {cache: false}

  watch:
    foreach: ${dvc.files}
    do:
      cmd: python -m pipeline.repro watch ${key}
      always_changed: true  # as a dep, a path could not start with ~
      outs:
        - outputs/settings/files/${key}.json: {cache: false}

  download:
    cmd: python -m pipeline.repro download
    params:
      - outputs/settings/resolved/download.yaml:
    deps: [outputs/settings/files]
    outs: [outputs/dvc/download]

  tokenize:
    cmd: python -m pipeline.repro tokenize
    params:
      - outputs/settings/resolved/tokenize.yaml:
    deps: [outputs/dvc/download]
    outs: [outputs/dvc/tokenize]

  tfidf:
    foreach: ${dvc.models}
    do:
      cmd: python -m pipeline.repro tfidf ${item}
      params:
        - outputs/settings/resolved/tfidf-${item}.yaml:
      deps:
        - outputs/dvc/download
        - outputs/dvc/tokenize
      outs: ["outputs/dvc/tfidf/${item}"]

  train:
    foreach: ${dvc.models}
    do:
      cmd: python -m pipeline.repro train ${item}
      params:
        - outputs/settings/resolved/tokenize.yaml:
        - outputs/settings/resolved/train-${item}.yaml:
      deps:
        - outputs/dvc/download
        - outputs/dvc/tokenize
        - outputs/dvc/tfidf/${item}
      outs: ["outputs/dvc/train/${item}"]

  evaluate:
    foreach: ${dvc.models}
    do:
      cmd: python -m pipeline.repro evaluate ${item}
      params:
        - outputs/settings/resolved/evaluate-${item}.yaml:
      deps:
        - outputs/dvc/download
        - outputs/dvc/tokenize
        - outputs/dvc/tfidf/${item}
        - outputs/dvc/train/${item}
      outs:
        - outputs/dvc/evaluate/${item}
        # Neither cached nor committed, so that a fresh clone logs to its own MLflow store.
        - outputs/dvc/runs/${item}.json: {cache: false}
      metrics:
        - outputs/metrics/${item}.json: {cache: false}
      plots:
        - outputs/metrics/per_class/${item}.json:
            cache: false
            template: bar_horizontal
            x: f1
            y: class
            title: F1 per class, ${item}

# Named so that `dvc params diff` shows an edit before it has been run.
params:
  - conf/config.yaml
  - conf/data
  - conf/features
  - conf/model
  - conf/recipe
  - conf/split
  - conf/tokenizer
