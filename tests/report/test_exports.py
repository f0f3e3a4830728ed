import csv
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.errors import PipelineError
from pipeline.report import compare, write_report
from pipeline.report.writing import BEGIN, END


def test_markdown_shows_labels_as_plain_text(markup_runs, markup_labels, tmp_path):
    write_report(markup_runs, tmp_path / "tables.md")
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse((tmp_path / "tables.md").read_text("utf-8"))
    pieces = [child for token in tokens for child in token.children or []]
    assert {*markup_labels, "<u>one</u>", "two | $x_"} <= {piece.content for piece in pieces}
    assert {piece.type for piece in pieces} == {"text", "strong_open", "strong_close"}


def test_latex_escapes_every_special_character(markup_runs, tmp_path):
    write_report(markup_runs, tmp_path / "tables.tex", details=True)
    text = (tmp_path / "tables.tex").read_text("utf-8")
    assert (
        r"\$\textbackslash{}frac\{\$ 50\% \#1 \textasciitilde{}\textasciicircum{} "
        r"\textbackslash{}input\{x\} & "
    ) in text
    assert "\n{[}bold{]}" in text
    assert not re.search(r"(?<!\\)[_#%<>|]", text.partition("\n")[2])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(random, markup_labels, reuters_runs, tmp_path):
    task = Task(random, 100, [*markup_labels[:-1], "[x]", "*y", "a--b"])
    settings = [{"model.sampling_lambda": value} for value in ("0.25", "0.5") * 2]
    runs = [made_up_run("c&d", task.answers(), n, settings=s) for n, s in enumerate(settings)]
    write_report(runs, tmp_path / "mine.tex", details=True)
    write_report(runs, tmp_path / "board.tex")
    write_report(reuters_runs, tmp_path / "paper.tex", paper="rectifier_paper")
    (tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}"
        r"\begin{document}\input{board}\input{mine}\input{paper}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "in alignment" not in done.stdout  # as in "Overfull \hbox in alignment"


@pytest.mark.parametrize("seeds", [1, 3])
def test_latex_is_the_leaderboard_alone_unless_more_is_asked_for(random, tmp_path, seeds):
    task = Task(random, 300)
    runs = [
        made_up_run(name, task.answers(skill), seed)
        for name, skill in {"good_one": 3.0, "poor\n\\input{x}": 0.5}.items()
        for seed in range(seeds)
    ]
    write_report(runs, tmp_path / "board.tex")
    lines = (tmp_path / "board.tex").read_text("utf-8").splitlines()
    printed = "\n".join(line for line in lines if not line.startswith("%"))
    assert printed.startswith(r"\begin{table}")
    assert printed.endswith(r"\end{table}")
    assert printed.count(r"\begin{tabular}") == 1
    mean = 100 * sum(run.metrics[compare(runs)[0].metric] for run in runs[:seeds]) / seeds
    assert rf"good\_one & \textbf{{{mean:.2f}" in printed
    assert "$-$" in printed
    assert ("of 3 runs" in printed) == (seeds == 3)
    for unwanted in ("Verdict", "seed=", "longtable", runs[0].id, r"\input{"):
        assert unwanted not in printed
    assert any(line.startswith("% Verdict: good") for line in lines)


def test_csv_holds_the_unrounded_numbers_and_no_formula(markup_runs, markup_labels, tmp_path):
    write_report(markup_runs, tmp_path / "tables.csv")
    with (tmp_path / "tables.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["class"] for row in rows} == {"", "'=1+1", *markup_labels} - {"=1+1"}
    best, worst = (row for row in rows if row["metric"] == "accuracy")
    first, second = (run.metrics["accuracy"] for run in markup_runs)
    assert (float(best["mean"]), best["verdict"]) == (pytest.approx(first), "leads")
    assert (float(worst["gap"]), worst["verdict"]) == (pytest.approx(second - first), "behind")
    assert float(worst["gap_low"]) < float(worst["gap"]) < float(worst["gap_high"])


@pytest.mark.slow
def test_a_page_with_markers_keeps_its_own_text(reuters_runs, tmp_path):
    page = tmp_path / "paper.md"
    before, after = f"# Ours\r\n\r\nSee `{BEGIN}`.\n{BEGIN}\n", f"{END}\n\nCafé \\1\n"
    page.write_bytes(f"{before}stale\n{after}".encode())
    write_report(reuters_runs, page, paper="rectifier_paper")
    once = page.read_bytes().decode()
    assert once.startswith(before) and once.endswith(after) and "stale" not in once
    assert "## Rectifier networks, split=holdout" in once and "\n# " not in once
    assert "95% intervals" in once and "drn beats ann: holds" in once and "Grósz" in once
    write_report(reuters_runs, page, paper="rectifier_paper")
    assert page.read_bytes().decode() == once


@pytest.mark.parametrize("text", [f"Mine\n{BEGIN}\n", f"{END}\n{BEGIN}\n"])
def test_broken_markers_leave_the_page_alone(markup_runs, tmp_path, text):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(PipelineError, match="must hold one line"):
        write_report(markup_runs, page)
    assert page.read_text() == text


def test_what_cannot_be_written_is_explained_and_leaves_nothing(markup_runs, tmp_path):
    (tmp_path / "folder.md").mkdir()
    for runs, name, options, message in [
        (markup_runs, "report.pdf", {}, r"\.html, \.md, \.tex, \.csv"),
        (markup_runs, "folder.md", {}, "Can't write"),
        (markup_runs, "report.md", {"paper": "bayes_paper"}, "experiment=bayes_paper"),
        (markup_runs, "report.md", {"metric": "speed"}, "metric=speed is not allowed"),
        ([], "report.html", {}, "no finished runs"),
    ]:
        with pytest.raises(PipelineError, match=message):
            write_report(runs, tmp_path / name, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.md"]
