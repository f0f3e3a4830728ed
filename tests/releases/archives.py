"""What released commits wrote, unpacked far from where they wrote it. See writers/write.py."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

SAVED = Path(__file__).parent / "saved"


def unpack(name, folder, bundled=False):
    """Returns the archive's expected.json, if it has one.

    The copy of the code in each model is most of the files, and an installed package comes before
    it, so it is left out unless asked for.
    """
    with tarfile.open(SAVED / f"{name}.tar.xz") as archive:
        members = (each for each in archive if bundled or "/bundled/" not in each.name)
        archive.extractall(folder, members, filter="data")
    expected = Path(folder, "expected.json")
    return json.loads(expected.read_text()) if expected.exists() else None


def assert_same_answers(answers, columns, atol=1e-5):
    """`columns` holds the labels and scores and, if the model abstains, the other two."""
    before = pd.DataFrame(columns)
    assert list(answers) == list(before)
    for name in before:
        if name in ("labels", "accepted"):
            assert answers[name].tolist() == before[name].tolist()
        else:
            np.testing.assert_allclose(answers[name], before[name], atol=atol, err_msg=name)


def assert_answers_as_before(model, cases, atol=1e-5):
    for given, columns in cases:
        assert_same_answers(model.answers(given), columns, atol)
        scores = np.transpose([columns[f"score/{name}"] for name in model.classes])
        np.testing.assert_allclose(model.scores(given), scores, atol=atol)
        accepted = np.flatnonzero(columns.get("accepted", [True] * len(given)))
        predicted = model.predict(given)
        assert [predicted[row] for row in accepted] == [columns["labels"][row] for row in accepted]
