import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import pipeline
from pipeline.__main__ import main
from tests.classifier.families import SAVED
from tests.support import tickets, tracked, write_tickets


def test_a_like_file_has_the_usual_metrics_and_no_finding(shipped, unclear):
    texts, labels = zip(*(rows := unclear(400, seed=9)), strict=True)
    main(["evaluate", "run=router", f"input={write_tickets('may.csv', rows)}"])
    logged = tracked(kind="evaluation")[-1].data
    answers = pipeline.load_model(shipped).answers(texts)
    true, given = pd.Series(labels).str[0], answers.labels.str[0]
    expected = {
        "accuracy": accuracy_score(true, given),
        "macro_f1": f1_score(true, given, average="macro"),
        "f1/login": f1_score(true == "login", given == "login"),
        "coverage": answers.accepted.mean(),
        "accepted_precision": (true == given)[answers.accepted].mean(),
    }
    assert {key: logged.metrics[key] for key in expected} == pytest.approx(expected)
    assert logged.tags["outcome"] == "within chance"
    assert "meets the target" in logged.tags["verdict"]
    assert "lasses" not in logged.tags["verdict"]


def test_a_fall_and_its_classes_are_named_and_reported(shipped, unclear):
    rows = [row for k, row in enumerate(unclear(500, seed=8)) if row[1] != ["login"] or k % 4 == 0]
    rows = [(text.replace("parcel", "invoice"), [label.upper()]) for text, (label,) in rows]
    rows += [(f"refund number {k}", ["<refund>"]) for k in range(20)]
    found = pipeline.evaluate("models:/tickets@live", write_tickets("june.csv", rows))
    assert found.outcome == "fell"
    assert "New classes, which the model can't give: <refund> (20)." in found.verdict
    assert "has shifted: login (" in found.verdict
    assert "recall fell: shipping (" in found.verdict
    assert "is below, by more than chance, the target" in found.verdict

    for name in ("report.html", "report.md", "report.tex", "report.csv"):
        main(["report", f"output={name}"])
        assert "june.csv" in (page := Path(name).read_text())
        assert "tickets.csv" in page
    page = Path("report.html").read_text()
    assert "Checks on new documents" in page
    assert "<refund>" not in page
    main(["report", "filter=tags.kind = 'evaluation'", "output=only.csv"])
    assert "kfold" not in Path("only.csv").read_text()


def test_training_texts_give_no_verdict(shipped):
    found = pipeline.evaluate("router", "tickets.csv")
    assert (found.outcome, found.test_texts_in_train) == ("unknown", 1)
    assert "trained on 600 of these 600 texts" in found.verdict


def test_the_folder_alone_is_enough_and_one_class_will_do(
    shipped, tmp_path, new_project, monkeypatch
):
    monkeypatch.chdir(new_project())
    shutil.copytree(shipped, "model")
    frame = pd.DataFrame({"text": [f"invoice number {k}" for k in range(30)], "team": "login"})
    found = pipeline.evaluate("model", frame, label="team")
    assert (found.outcome, found.accuracy, found.coverage) == ("fell", 0, 0)
    main(["report"])
    old = pipeline.evaluate(SAVED / "v1/svm", write_tickets("new.csv", tickets(40, seed=2)))
    assert old.outcome == "unknown"
    assert "no earlier score" in old.verdict


def test_a_run_is_checked_against_its_own_score_and_read_as_its_file_was(project):
    def frame(rows):
        columns = {"text": [text for text, _ in rows], "label": ["open", "shut"] * (len(rows) // 2)}
        return pd.DataFrame(columns | {"team": [", ".join(labels) for _, labels in rows]})

    frame(tickets(150, multilabel=True)).to_csv("old.csv", index=False)
    table = pipeline.run(
        "data.path=old.csv", "data.label=team", data="files", model="svm", n_jobs=1
    )
    rows = [("invoice and parcel", ["billing", "shipping"]), ("password", ["login"])]
    found = pipeline.evaluate("best", frame(rows))
    assert (found.micro_f1, found.expected_micro_f1) == (1, pytest.approx(table.micro_f1[0]))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "input is needed"),
        ("input=missing.csv", "does not exist"),
        ("input=bare.csv label=team", "team"),
        ("input=other.csv", "shares no label"),
        ("input=other.csv label=nope", "nope"),
    ],
)
def test_mistakes(shipped, line, message):
    write_tickets("other.csv", [(text, [labels[0][::-1]]) for text, labels in tickets(30)])
    pd.DataFrame({"text": [text for text, _ in tickets(30)]}).to_csv("bare.csv", index=False)
    with pytest.raises(pipeline.PipelineError, match=message):
        main(["evaluate", "run=router", *line.split()])
