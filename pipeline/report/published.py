"""The two papers' figures, in percent, and the runs that they can be set beside."""

from pipeline.evaluation.grouping import is_set
from pipeline.evaluation.run import Run

Figures = dict[str, tuple[str, ...]]  # per row of a table, one figure for each model

REUTERS = "reuters_top10"
RECTIFIER_PAPER = (
    "Published figures: Tamás Grósz and István Nagy T., “Document Classification with Deep "
    "Rectifier Neural Networks and Probabilistic Sampling”, 2014. Its SVM and J48 micro averages "
    "are well below what their own per-class scores imply, so compare those with care."
)
BAYES_PAPER = (
    "Published figures: Cohan Sujay Carlos and Geetanjali Rakshit, “Learning Non-Linear Functions "
    "for Text Classification”, 2016. The talk leaves open its sample of movie reviews, its "
    "question set and the geometry of its shapes, so those figures are only a guide."
)

TABLE_1_MODELS = ("drn", "ann", "smo", "libsvm", "j48")
TABLE_1: Figures = {
    "f1/ship": ("88.20", "87.12", "87.65", "88.61", "83.15"),
    "f1/grain": ("96.40", "95.11", "94.77", "93.10", "95.00"),
    "f1/money-fx": ("93.52", "94.06", "88.56", "78.00", "86.13"),
    "f1/corn": ("83.22", "76.80", "86.90", "78.12", "91.78"),
    "f1/trade": ("95.74", "93.38", "94.41", "91.04", "85.52"),
    "f1/crude": ("94.62", "91.21", "91.23", "90.63", "86.36"),
    "f1/earn": ("98.74", "98.31", "98.46", "98.52", "96.43"),
    "f1/wheat": ("87.12", "81.97", "92.49", "86.42", "91.86"),
    "f1/acq": ("97.54", "97.13", "96.76", "96.86", "91.83"),
    "f1/interest": ("94.46", "96.00", "89.96", "77.25", "82.71"),
    "micro_f1": ("96.22", "95.42", "92.18", "87.64", "87.86"),
}
TABLE_2_MODELS = ("drn", "drn_ps", "ann", "ann_ps")
TABLE_2: Figures = {
    "f1/ship": ("88.20", "90.48", "87.12", "90.36"),
    "precision/ship": ("94.67", "92.68", "92.21", "93.75"),
    "recall/ship": ("82.56", "88.37", "82.56", "87.21"),
    "f1/corn": ("83.22", "87.50", "76.80", "85.29"),
    "precision/corn": ("80.52", "87.50", "90.57", "90.63"),
    "recall/corn": ("86.11", "87.50", "66.67", "80.56"),
    "f1/wheat": ("87.12", "89.89", "81.97", "85.56"),
    "precision/wheat": ("93.42", "87.91", "78.13", "80.00"),
    "recall/wheat": ("81.61", "91.95", "86.21", "91.95"),
}

TEXT_MODELS = ("naive_bayes", "maxent", "svm", "bayes")
TEXT_ACCURACY: Figures = {
    "r8": ("95.5", "95.3", "94.6", "96.4"),
    "r52": ("91.6", "86.6", "86.4", "92.1"),
    "newsgroups": ("79.7", "79.3", "71.1", "80.8"),
    "imdb": ("79.64 ±1.36", "83.55 ±1.49", "78.30 ±1.28", "84.38 ±1.10"),
    "trec": ("72.1 ±1.8", "66.7 ±2.8", "73.5 ±3.2", "71.1 ±3.2"),
}
SHAPE_MODELS = ("gaussian_nb", "gaussian_bayes")
SHAPE_ACCURACY: Figures = {
    "ring": ("66.4", "94.9"),
    "dots": ("52.7", "92.6"),
    "xor": ("56.0", "98.5"),
    "s_curve": ("77.0", "97.3"),
}

_FIGURES = {
    (REUTERS, model, metric): figure
    for models, table in [(TABLE_1_MODELS, TABLE_1), (TABLE_2_MODELS, TABLE_2)]
    for metric, row in table.items()
    for model, figure in zip(models, row, strict=True)
} | {
    (data, model, "accuracy"): figure
    for models, table in [(TEXT_MODELS, TEXT_ACCURACY), (SHAPE_MODELS, SHAPE_ACCURACY)]
    for data, row in table.items()
    for model, figure in zip(models, row, strict=True)
}


def published(data: str, model: str, metric: str, split_like: Run) -> str:
    """The figure, if there is one and `split_like` divides its data as the paper did; else ""."""
    params = split_like.params
    if is_set(split_like, "split.train_size") or is_set(split_like, "split.validation"):
        return ""
    if data == REUTERS:
        applies = params["split"] in ("holdout", "per_category")
        applies &= params.get("split.test_size", "0.3") == "0.3"
        applies &= params.get("data.top", "10") == "10"
    else:
        applies = params["split"] == "official"
    return _FIGURES.get((data, model, metric), "") if applies else ""


def published_for(run: Run, metric: str) -> str:
    """The figure for this run's model and data, unless a sweep varied the model's settings."""
    if not is_plain(run):
        return ""
    return published(run.params["data"], run.params["model"], metric, run)


def is_plain(run: Run) -> bool:
    return not run.tags.get("overrides")


def citation(data: str) -> str:
    return RECTIFIER_PAPER if data == REUTERS else BAYES_PAPER
