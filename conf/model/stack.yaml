# Linear models and trees on several views of the text, combined. The most accurate model.
defaults:
  - /features/documents@input
  - _self_

_target_: pipeline.models.Stack
folds: 5
# Any model's config can be a member; null removes one. See docs/models/stack.md for `input`.
members:
  words:
    _target_: pipeline.models.stack.WeightedSVM
    bayes_power: 0.0
    input: {weighting: ngrams, longest: 1, lead: 3.0}
  bayes:
    _target_: pipeline.models.NaiveBayes
    alpha: 0.02
    input: {weighting: ngrams, longest: 1, lead: 3.0}
  stems:
    _target_: pipeline.models.stack.WeightedSVM
    input: {weighting: ngrams, prefix: 5, lead: 3.0}
  trees:
    _target_: pipeline.models.stack.BoostedTerms
    input: {weighting: ngrams, prefix: 5, lead: 3.0}
  phrases:
    _target_: pipeline.models.stack.WeightedSVM
    bayes_power: 1.0
    balance: 0.0
    input:
      {weighting: ngrams, longest: 3, gap: 2, prefix: 6, binary: true, digits: true, punctuation: true}
  keywords:
    _target_: pipeline.models.stack.WeightedSVM
    bayes_power: 1.0
    balance: 0.0
    sparse_rounds: 2
    input: {weighting: ngrams, longest: 1, binary: true}
  title:
    _target_: pipeline.models.stack.WeightedSVM
    bayes_power: 0.25
    input: {weighting: ngrams, part: title, unit: characters, shortest: 3, longest: 5, lead: 3.0}
  opening:
    _target_: pipeline.models.stack.WeightedSVM
    bayes_power: 0.0
    input: {weighting: ngrams, part: opening, gap: 3, lowercase: false, lead: 10.0, lead_span: 2.0}
  closing:
    _target_: pipeline.models.stack.WeightedSVM
    input: {weighting: ngrams, part: closing}
