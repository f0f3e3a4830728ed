vars:
  - conf/config.yaml:dvc

stages:
  # Two light steps tell the five stages when their settings or a user's own files changed.
  settings:
    cmd: python -m pipeline.repro settings
    deps: [conf, pipeline/config, pipeline/repro.py]
    outs:
      - outputs/settings/resolved: {cache: false}

  watch:
    foreach: ${dvc.files}
    do:
      cmd: python -m pipeline.repro watch ${key}
      deps: ["${item}"]
      outs:
        - outputs/settings/files/${key}.json: {cache: false}

  download:
    cmd: python -m pipeline.repro download
    params:
      - outputs/settings/resolved/download.yaml:
    deps: [outputs/settings/files, pipeline/stages/download.py, pipeline/corpora]
    outs: [outputs/dvc/download]

  tokenize:
    cmd: python -m pipeline.repro tokenize
    params:
      - outputs/settings/resolved/tokenize.yaml:
    deps:
      - outputs/dvc/download
      - pipeline/stages/tokenize.py
      - pipeline/text/counts.py
      - pipeline/text/stop_words.py
      - pipeline/text/tokenizer.py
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
        - pipeline/stages/tfidf.py
        - pipeline/classifier/dataset.py
        - pipeline/classifier/state.py
        - pipeline/text/features.py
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
        - pipeline/stages/train.py
        - pipeline/classifier
        - pipeline/config/estimators.py
        - pipeline/evaluation/thresholds.py
        - pipeline/models
        - pipeline/text
      outs: ["outputs/dvc/train/${item}"]

  evaluate:
    foreach: ${dvc.models}
    do:
      cmd: python -m pipeline.repro evaluate ${item}
      deps:
        - outputs/dvc/download
        - outputs/dvc/tfidf/${item}
        - outputs/dvc/train/${item}
        - pipeline/stages/evaluate.py
        - pipeline/evaluation/figures.py
        - pipeline/evaluation/metrics.py
        - pipeline/evaluation/predictions.py
        - pipeline/tracking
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
  - conf/model/drn.yaml
  - conf/model/ann.yaml
  - conf/model/bayes.yaml
