"""Carlos and Rakshit (2016): its figures and its claims."""

from collections.abc import Sequence

from pipeline.report.papers.claims import Finding, judge
from pipeline.report.papers.paper import Corpora, Paper, PaperRow, PaperTable

CITATION = (
    "Published figures: Cohan Sujay Carlos and Geetanjali Rakshit, “Learning Non-Linear Functions "
    "for Text Classification”, 2016. The talk leaves open its sample of movie reviews, its "
    "question set and the geometry of its shapes, so those figures are only a guide."
)

TEXT_MODELS = ("naive_bayes", "maxent", "svm", "bayes")
TEXT_ACCURACY = {
    "r8": ("95.5", "95.3", "94.6", "96.4"),
    "r52": ("91.6", "86.6", "86.4", "92.1"),
    "newsgroups": ("79.7", "79.3", "71.1", "80.8"),
    "imdb": ("79.64 ±1.36", "83.55 ±1.49", "78.30 ±1.28", "84.38 ±1.10"),
    "trec": ("72.1 ±1.8", "66.7 ±2.8", "73.5 ±3.2", "71.1 ±3.2"),
}
SHAPE_MODELS = ("gaussian_nb", "gaussian_bayes")
SHAPE_ACCURACY = {
    "ring": ("66.4", "94.9"),
    "dots": ("52.7", "92.6"),
    "xor": ("56.0", "98.5"),
    "s_curve": ("77.0", "97.3"),
}


def _findings(corpora: Corpora) -> list[Finding]:
    findings = []
    for data in [*TEXT_ACCURACY, *SHAPE_ACCURACY]:
        is_text = data in TEXT_ACCURACY
        *baselines, ours = TEXT_MODELS if is_text else SHAPE_MODELS
        if data in corpora:
            claims = {f"On {data}, {ours} beats {m}": [(ours, m, "accuracy")] for m in baselines}
            findings += judge(corpora[data], claims)
    return findings


def _table(subject: str, models: Sequence[str], *corpora: str) -> PaperTable:
    figures = {**TEXT_ACCURACY, **SHAPE_ACCURACY}
    rows = [PaperRow(data, data, "accuracy", figures[data]) for data in corpora]
    return PaperTable(f"Accuracy on {subject}", models, rows)


PAPER = Paper(
    "Three-layer Bayes",
    CITATION,
    [
        _table("topics", TEXT_MODELS, "r8", "r52", "newsgroups"),
        _table("movie reviews", TEXT_MODELS, "imdb"),
        _table("questions", TEXT_MODELS, "trec"),
        _table("shapes", SHAPE_MODELS, *SHAPE_ACCURACY),
    ],
    lambda params: params["split"] == "official",
    _findings,
    "the baselines on each corpus",
)
