"""The HTML page, as Chromium shows it."""

import base64
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.report import write_report
from tests.browser import LAPTOP, assert_fits_a_phone

# Each distinct colour of text, with the backgrounds behind it from the page's inwards.
COLOURS = """() => {
  const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const texts = [...document.body.querySelectorAll('*')].filter(
    e => [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim()));
  const pairs = texts.map(e => JSON.stringify([getComputedStyle(e).color, behind(e)]));
  return [...new Set(pairs)].map(JSON.parse);
}"""
A4_TEXT = {"width": 688, "height": 1000}
WIDEST = "Math.max(...[...document.querySelectorAll('table, img')].map(e => e.getBoundingClientRect().right))"  # noqa: E501


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    def write(runs, **options):
        write_report(runs, path := tmp_path_factory.mktemp("page") / "report.html", **options)
        return path

    return write


def test_markup_in_documents_and_labels_is_shown_and_not_run(
    show, written, markup_runs, markup_labels
):
    page = show(written(markup_runs))
    assert page.title() == "<u>data</u>: model comparison"
    assert page.locator("script, u, img[src=x]").count() == 0
    assert set(markup_labels) <= set(page.locator(".heat th").all_inner_texts())
    assert markup_runs[0].predictions().texts[0] in page.locator(".mistakes").first.inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2


def test_the_page_has_every_part_and_prints_what_is_folded(show, written, reuters_runs):
    page = show(written(reuters_runs, paper="rectifier_paper"))
    assert page.locator("#comparison-1 h3").all_inner_texts() == [
        "Leaderboard",
        "What to fix",
        "Confusion matrices",
        "Most confident mistakes",
        "F1 per class",
        "Precision and recall",
        "Quality of the scores",
        "Quality against training time",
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


@pytest.fixture(scope="module")
def wide_page(written):
    task = Task(np.random.default_rng(0), 400, [f"comp.sys.ibm.pc.hardware.{k}" for k in range(24)])
    settings = [{"tokenizer.stemmer": f"snowball{k}", "model.em": f"soft{k}"} for k in range(16)]
    return written([made_up_run("naive_bayes", task.answers(), settings=s) for s in settings])


@pytest.mark.parametrize("font", ["", "font-family: monospace", "letter-spacing: 0.1em"])
def test_many_models_and_long_labels_fit_a_laptop_and_a_sheet_of_paper(show, wide_page, font):
    page = show(wide_page)
    page.evaluate("font => document.body.style.cssText = font", font)
    assert page.evaluate(WIDEST) <= LAPTOP["width"]
    page.emulate_media(media="print")
    page.set_viewport_size(A4_TEXT)
    assert page.evaluate(WIDEST) <= A4_TEXT["width"] + 1


@pytest.mark.slow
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
    assert len(page) < 800_000


@pytest.mark.filterwarnings("error")
def test_a_perfect_run_with_an_untrained_class_gives_the_same_page_twice(random, tmp_path):
    said = Task(random, 20, ["a", "b"]).answers(100)
    said = replace(said, scores=said.scores * [1, np.nan])
    runs = [made_up_run("a", said, metrics={"fit_seconds": 0.0})]
    for name in ("first.html", "second.html"):
        write_report(runs, tmp_path / name)
    assert "It made no mistakes." in (tmp_path / "first.html").read_text("utf-8")
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "second.html").read_bytes()


@pytest.fixture(scope="module")
def intents():
    """Three data sets, the first with 77 long class names that start alike."""
    random = np.random.default_rng(0)
    names = [f"balance_not_updated_after_a_transfer_of_kind_{k}" for k in range(77)]
    tasks = {"intents": Task(random, 2000, names), "two": Task(random), "three": Task(random)}
    return [
        made_up_run(model, task.answers(skill), data=data)
        for data, task in tasks.items()
        for model, skill in [("good", 4), ("poor", 3)]
    ]


@pytest.fixture(scope="module")
def intents_page(written, intents):
    return written(intents)


def test_the_page_leads_to_what_to_fix_and_hides_no_mistake(show, intents, intents_page):
    section, run = show(intents_page).locator("#comparison-1"), intents[0]
    said = run.predictions()
    true, given = said.true.argmax(axis=1), said.predicted.argmax(axis=1)
    assert run.id in section.inner_text()
    assert "Data: intents" in section.inner_text()

    name, *scores = section.locator(".worst tbody tr").first.locator("td").all_inner_texts()[:4]
    assert run.metrics[f"f1/{name}"] == min(run.metrics[f"f1/{it}"] for it in said.classes)
    assert scores == [
        f"{100 * run.metrics[f'{k}/{name}']:.1f}" for k in ("precision", "recall", "f1")
    ]

    pairs = Counter(zip(true[true != given], given[true != given], strict=True))
    top = section.locator(".pairs > li").first
    first, second = map(said.classes.index, top.locator("b").all_inner_texts())
    both = pairs + Counter({pair[::-1]: count for pair, count in pairs.items()})
    assert both[first, second] == max(both.values())
    assert f"{both[first, second]} mistakes" in top.inner_text()
    assert f"for the second {pairs[first, second]} time" in top.inner_text()
    row = said.texts.index(top.locator("li").first.inner_text().partition(" (id")[0])
    assert (true[row], given[row]) == (first, second)

    matrix = section.locator(".confusion").first
    assert sum(map(int, matrix.locator(".miss").all_inner_texts())) == pairs.total()
    rows = matrix.locator("tbody th").all_inner_texts()
    assert rows[-1] == "(other)"
    assert {row.split()[0] for row in rows[:-1]} <= set(said.classes)


@pytest.mark.parametrize("width", [360, 390])
def test_a_phone_shows_every_table_whole_and_every_chart_legibly(show, intents_page, width):
    page = show(intents_page)
    assert_fits_a_phone(page, width)
    row = page.locator(".confusion tbody th").first
    row.evaluate("cell => cell.closest('.scroll').scrollLeft = 300")
    assert row.bounding_box()["x"] >= 0
    hint = "cell => getComputedStyle(cell.closest('.scroll'), '::before').content"
    assert "Scroll sideways" in row.evaluate(hint)


def test_missed_and_added_classes_stand_apart_from_pairs(show, written, reuters_runs):
    section = show(written(reuters_runs)).locator("#comparison-1")
    assert section.locator("h4").all_inner_texts()[1:] == [
        "The most confused pairs",
        "Classes that were missed",
        "Classes that were added",
    ]
    assert "(none)" not in section.locator(".pairs").inner_text()
    said = next(run for run in reuters_runs if run.params["model"] == "libsvm").predictions()
    lone = (said.true & ~said.predicted)[~(said.predicted & ~said.true).any(axis=1)].sum(axis=0)
    top = section.locator(".lone > li > p").first.inner_text()
    assert top == f"{said.classes[lone.argmax()]} {lone.max()} documents"


def test_curves_show_the_classes_with_most_mistakes_and_say_so(show, intents, intents_page):
    section, said = show(intents_page).locator("#comparison-1"), intents[0].predictions()
    assert "on the 12 classes where good makes the most mistakes" in section.inner_text()
    svg = section.locator("img[alt^=Precision]").get_attribute("src").partition(",")[2]
    worst = (said.true != said.predicted).sum(axis=0).argmax()
    assert f"_{worst}</text>" in base64.b64decode(svg).decode()


def test_confident_mistakes_show_what_they_are_sorted_by(show, intents, intents_page):
    cells = show(intents_page).locator(".mistakes").first.locator("[data-name=lead]")
    said = intents[0].predictions()
    leads = np.sort(said.scores.max(axis=1) - said.scores[said.true])[::-1]
    assert cells.all_inner_texts() == [f"{lead:.3f}" for lead in leads[:6]]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_stands_out_from_its_background(show, intents_page, scheme):
    page = show(intents_page)
    page.emulate_media(color_scheme=scheme)
    colours = page.evaluate(COLOURS)
    assert (luminance(blended(colours[0][1])) < 0.1) == (scheme == "dark")
    assert len(colours) > 20
    for ink, layers in colours:
        darker, lighter = sorted([luminance(blended([ink])), luminance(blended(layers))])
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (ink, layers)
    inverted = page.evaluate("getComputedStyle(document.images[0]).filter.includes('invert')")
    assert inverted == (scheme == "dark")


def blended(layers):
    colour = np.full(3, 255.0)
    for layer in layers:
        *shade, alpha = [*map(float, re.findall(r"[\d.]+", layer)), 1][:4]
        colour += alpha * (np.array(shade) - colour)
    return colour


def luminance(colour):
    """As the accessibility guidelines define it."""
    part = colour / 255
    linear = np.where(part <= 0.04045, part / 12.92, ((part + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]
