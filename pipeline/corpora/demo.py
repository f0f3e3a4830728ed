"""A small synthetic corpus, for trying the pipeline offline. Its scores say nothing of a model."""

import random

from pipeline.corpora.document import Corpus, Document
from pipeline.errors import PipelineError

TOPIC_WORDS = {
    "earnings": "profit dividend quarter revenue loss share margin forecast audit payout",
    "energy": "oil barrel pipeline refinery gas drilling fuel reserve well diesel",
    "farming": "wheat harvest crop corn acre drought barley seed soil silo",
    "shipping": "port vessel cargo freight dock tanker canal crew harbour berth",
}
TOPIC_WEIGHTS = (4, 3, 2, 1)
COMMON_WORDS = "market report official week price company group plan month year statement talks"


def generate_demo(documents: int) -> Corpus:
    """Bags of words on one or two topics, with stray words from the others."""
    if not isinstance(documents, int) or documents < 10:
        raise PipelineError(f"data.documents={documents} is not allowed: use 10 or more.")
    draw = random.Random(0)  # the corpus is the same whatever the run's seed
    stray = " ".join(TOPIC_WORDS.values()).split()
    stories = []
    for number in range(documents):
        count = 2 if draw.random() < 0.2 else 1
        topics = sorted(set(draw.choices(list(TOPIC_WORDS), TOPIC_WEIGHTS, k=count)))
        words = draw.choices(COMMON_WORDS.split(), k=12) + draw.choices(stray, k=5)
        for topic in topics:
            words += draw.choices(TOPIC_WORDS[topic].split(), k=draw.randint(4, 9))
        draw.shuffle(words)
        stories.append(
            Document(
                id=f"synthetic/{number}",
                title=" ".join(words[:4]),
                text=" ".join(words[4:]),
                labels=tuple(topics),
                side="test" if number % 4 == 0 else "train",
            )
        )
    return Corpus(stories, multilabel=True, notes=["This corpus is synthetic."])
