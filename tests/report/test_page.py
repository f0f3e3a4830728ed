"""The HTML page, as Chromium shows it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.report import write_report

LAPTOP = {"width": 1280, "height": 720}
A4_TEXT = {"width": 688, "height": 1000}
WIDEST = "Math.max(...[...document.querySelectorAll('table, img')].map(e => e.getBoundingClientRect().right))"  # noqa: E501


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        started = driver.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )
        yield started
        started.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a report, and check afterwards that it asked for nothing and logged no error."""
    context = browser.new_context(viewport=LAPTOP, offline=True)
    page, path, events = context.new_page(), tmp_path / "report.html", []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_report(runs, **options):
        write_report(runs, path, **options)
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]


def test_markup_in_documents_and_labels_is_shown_and_not_run(show, markup_runs, markup_labels):
    page = show(markup_runs)
    assert page.title() == "Model comparison"
    assert page.locator("script, u, img[src=x]").count() == 0
    assert set(markup_labels) <= set(page.locator(".heat th").all_inner_texts())
    assert markup_runs[0].predictions().texts[0] in page.locator(".mistakes").first.inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2


def test_the_page_has_every_part_and_prints_what_is_folded(show, reuters_runs):
    page = show(reuters_runs, paper="rectifier_paper")
    assert page.locator("#comparison-1 h3").all_inner_texts() == [
        "Leaderboard",
        "F1 per class",
        "Precision and recall",
        "Quality against training time",
        "Confusion matrices",
        "Most confident mistakes",
        "Data check",
    ]
    leader = page.locator(".leaderboard tbody tr").first.inner_text().split()
    scores = [run.metrics["micro_f1"] for run in reuters_runs if run.params["model"] == "libsvm"]
    assert leader[:3] == ["libsvm", "5", f"{100 * np.mean(scores):.2f}"]
    assert "87.64" in leader
    assert "drn beats ann: holds" in page.locator("#paper-1").inner_text()

    folded = "[...document.querySelectorAll('table')].some(table => !table.checkVisibility())"
    assert page.evaluate(folded)
    page.emulate_media(media="print")
    assert not page.evaluate(folded)


@pytest.mark.parametrize("font", ["", "font-family: monospace", "letter-spacing: 0.1em"])
def test_many_models_and_long_labels_fit_a_laptop_and_a_sheet_of_paper(show, random, font):
    task = Task(random, 400, [f"comp.sys.ibm.pc.hardware.{k}" for k in range(24)])
    settings = [{"tokenizer.stemmer": f"snowball{k}", "model.em": f"soft{k}"} for k in range(16)]
    page = show([made_up_run("naive_bayes", task.answers(), settings=s) for s in settings])
    page.evaluate("font => document.body.style.cssText = font", font)
    assert page.evaluate(WIDEST) <= LAPTOP["width"]
    page.emulate_media(media="print")
    page.set_viewport_size(A4_TEXT)
    assert page.evaluate(WIDEST) <= A4_TEXT["width"] + 1


def test_a_thousand_runs_make_a_small_page(random, tmp_path):
    tasks = [Task(random, 40) for _ in range(4)]
    runs = [
        made_up_run("bayes", task.answers(), settings={"model.alpha": str(alpha)})
        for alpha in range(250)
        for task in tasks
    ]
    write_report(runs, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "1,000 runs" in page
    assert page.count('<td class="whisker">') == 250
    assert len(page) < 600_000


@pytest.mark.filterwarnings("error")
def test_a_perfect_run_with_an_untrained_class_gives_the_same_page_twice(random, tmp_path):
    said = Task(random, 20, ["a", "b"]).answers(100)
    said = replace(said, scores=said.scores * [1, np.nan])
    runs = [made_up_run("a", said, metrics={"fit_seconds": 0.0})]
    for name in ("first.html", "second.html"):
        write_report(runs, tmp_path / name)
    assert "It made no mistakes." in (tmp_path / "first.html").read_text("utf-8")
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "second.html").read_bytes()
