"""Grósz and Nagy T. (2014): its figures and its claims."""

from pipeline.report import wording
from pipeline.report.papers.claims import Finding, judge, judge_speed
from pipeline.report.papers.paper import Corpora, Paper, PaperRow, PaperTable

REUTERS = "reuters_top10"
RARE_TOPICS = ("ship", "corn", "wheat")
CITATION = (
    "Published figures: Tamás Grósz and István Nagy T., “Document Classification with Deep "
    "Rectifier Neural Networks and Probabilistic Sampling”, 2014. Its SVM and J48 micro averages "
    "are well below what their own per-class scores imply, so compare those with care."
)

TABLE_1_MODELS = ("drn", "ann", "smo", "libsvm", "j48")
TABLE_1: dict[str, tuple[str, ...]] = {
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
TABLE_2: dict[str, tuple[str, ...]] = {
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


def _findings(corpora: Corpora) -> list[Finding]:
    reuters, rivals = corpora[REUTERS], TABLE_1_MODELS[1:]
    findings = judge(reuters, {f"drn beats {m}": [("drn", m, "micro_f1")] for m in rivals})
    for network in ("drn", "ann"):
        for kind, word in [("recall", "recall"), ("f1", "F1")]:
            raised = [(f"{network}_ps", network, f"{kind}/{topic}") for topic in RARE_TOPICS]
            claim = f"Sampling raises {network}'s {word} on the rare classes"
            findings += judge(reuters, {claim: raised})
    return [*findings, judge_speed(reuters, "drn trains faster than ann", "drn", "ann")]


def _split_as_published(params: dict[str, str]) -> bool:
    sizes = params.get("split.test_size", "0.3"), params.get("data.top", "10")
    return params["split"] in ("holdout", "per_category") and sizes == ("0.3", "10")


def _rows(figures: dict[str, tuple[str, ...]]) -> list[PaperRow]:
    return [PaperRow(wording.metric_title(name), REUTERS, name, figures[name]) for name in figures]


PAPER = Paper(
    "Rectifier networks",
    CITATION,
    [
        PaperTable("Table 1. The top 10", TABLE_1_MODELS, _rows(TABLE_1)),
        PaperTable("Table 2. Sampling", TABLE_2_MODELS, _rows(TABLE_2)),
    ],
    _split_as_published,
    _findings,
    "drn's rivals (on micro-F1), and over the three classes of each claim about sampling",
)
