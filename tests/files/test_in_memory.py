"""A DataFrame's later rows are read like its first ones, which alone choose the columns."""

import pandas as pd
import pytest

from pipeline.corpora.files import limits
from pipeline.corpora.in_memory import read_given

pytestmark = pytest.mark.filterwarnings("ignore:The input")


@pytest.mark.parametrize(("last", "text"), [(None, ""), (404, "404"), (["a", "b"], "a b")])
@pytest.mark.parametrize("ids", [{"id": [7, 8, 9]}, {"meta": [{"id": name} for name in "789"]}])
def test_rows_past_the_sample(monkeypatch, ids, last, text):
    monkeypatch.setattr(limits, "SAMPLE_ROWS", 2)
    columns = {"Body": [" late again ", "no code", last], "Subject": ["Parcel", None, "Hi"]}
    given = read_given(pd.DataFrame(columns | ids | {"other": "x"}), ["subject", "body"])
    assert given.texts == ["Parcel\nlate again", "no code", f"Hi\n{text}"]
    assert given.ids == ids.get("id", ["7", "8", "9"])
