"""The names under which our classes are saved. When a class moves, only its place changes."""

FORMAT_VERSION = 3

PLACES = {
    "abstention": "pipeline.classifier.abstention:Abstention",
    "boosted_terms": "pipeline.models.stack.boosted_terms:BoostedTerms",
    "c45_tree": "pipeline.models.c45.classifier:C45Tree",
    "calibration": "pipeline.classifier.calibration:Calibration",
    "class_list": "pipeline.corpora.class_list:ClassList",
    "classifier": "pipeline.classifier.classifier:Classifier",
    "column": "pipeline.text.columns:Column",
    "column_encoder": "pipeline.text.columns:ColumnEncoder",
    "combiner": "pipeline.models.stack.combiner:Combiner",
    "conditional_bayes": "pipeline.models.bayes.conditional:ConditionalBayes",
    "document_view": "pipeline.models.stack.views:DocumentView",
    "embedding_view": "pipeline.models.stack.embedding_view:EmbeddingView",
    "encoder": "pipeline.models.encoders.encoder:Encoder",
    "encoder_reader": "pipeline.models.encoders.encoder:Reader",
    "encoder_view": "pipeline.models.encoders.view:EncoderView",
    "featurizer": "pipeline.text.features:Featurizer",
    "fine_tuned_encoder": "pipeline.models.encoders.finetune:FineTunedEncoder",
    "fingerprints": "pipeline.splitting.fingerprints:Fingerprints",
    "frozen_encoder": "pipeline.models.encoders.embed:FrozenEncoder",
    "gaussian_bayes": "pipeline.models.bayes.gaussian:GaussianThreeLayerBayes",
    "gaussian_naive_bayes": "pipeline.models.bayes.naive:GaussianNaiveBayes",
    "kernel_head": "pipeline.models.encoders.head:KernelHead",
    "lesson": "pipeline.classifier.provenance:SelfTrainingReport",
    "libsvm": "pipeline.models.linear.pairwise:LibSVM",
    "linear_scores": "pipeline.models.base.linear_scores:LinearScores",
    "linear_svm": "pipeline.models.linear.regularized:LinearSVM",
    "majority": "pipeline.models.majority:Majority",
    "many_class_svm": "pipeline.models.linear.many_classes:ManyClassSVM",
    "many_label_bayes": "pipeline.models.bayes.many_labels:ManyLabelBayes",
    "maxent": "pipeline.models.linear.regularized:MaxEnt",
    "member": "pipeline.models.stack.members:Member",
    "members": "pipeline.models.stack.members:Members",
    "naive_bayes": "pipeline.models.bayes.naive:NaiveBayes",
    "nearest_texts": "pipeline.classifier.out_of_distribution:NearestTexts",
    "ngram_view": "pipeline.models.stack.ngram_view:NgramView",
    "one_vs_rest": "pipeline.models.one_vs_rest:OneVsRest",
    "pooled_regression": "pipeline.models.stack.pooled_regression:PooledRegression",
    "product_of_sums": "pipeline.models.bayes.product_of_sums:ProductOfSumsBayes",
    "provenance": "pipeline.classifier.provenance:Provenance",
    "radial_ridge": "pipeline.models.stack.radial_ridge:RadialRidge",
    "recall_target": "pipeline.classifier.recall:RecallTarget",
    "rectifier_network": "pipeline.models.network.estimators:DeepRectifierNetwork",
    "rounded_weights": "pipeline.models.network.rounding:RoundedWeights",
    "shared_words": "pipeline.classifier.out_of_distribution:SharedWords",
    "sigmoid_network": "pipeline.models.network.estimators:SigmoidNetwork",
    "smo": "pipeline.models.linear.pairwise:SMO",
    "soloist": "pipeline.models.stack.combiner:BestMember",
    "stack": "pipeline.models.stack.stack:Stack",
    "sum_of_products": "pipeline.models.bayes.sum_of_products:ThreeLayerBayes",
    "term_view": "pipeline.models.stack.views:TermView",
    "tokenizer": "pipeline.text.tokenizer:Tokenizer",
    "vocabulary": "pipeline.text.vocabulary:Vocabulary",
    "weighted_svm": "pipeline.models.stack.weighted_svm:WeightedSVM",
    "word_profile": "pipeline.classifier.word_profile:WordProfile",
}
_NAME_AT = {place: name for name, place in PLACES.items()}


def stored_name(module: str, attribute: str) -> str | None:
    return _NAME_AT.get(f"{module}:{attribute}")


def is_a(value: object, *names: str) -> bool:
    """`isinstance` by stored names, which imports none of the classes."""
    return any(stored_name(cls.__module__, cls.__name__) in names for cls in type(value).__mro__)
