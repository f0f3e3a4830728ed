"""Chromium, for the tests of what a page really shows."""

import base64
import re
import shutil

import pytest

LAPTOP = {"width": 1280, "height": 720}
# The texts, outside the confusion matrices, that are cut off or that break within a word.
CUT_OR_BROKEN = """() => {
  const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; node = walker.nextNode(); ) {
    if (!node.parentElement.checkVisibility()) continue;
    for (const word of node.data.matchAll(/[A-Za-z]{2,20}/g)) {
      const range = document.createRange();
      range.setStart(node, word.index), range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()], isId = /[0-9a-f]{32}/.test(node.data);
      const isCut = boxes.some(box => box.right > innerWidth);
      if ((boxes.length > 1 && !isId) || (isCut && !node.parentElement.closest('.confusion')))
        found.push(node.data);
    }
  }
  return found;
}"""
SCROLLING = """[...document.querySelectorAll('.scroll')]
  .filter(e => e.scrollWidth > e.clientWidth + 1 && !e.querySelector('.confusion')).length"""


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
    page, path, events = context.new_page(), tmp_path / "shown.html", []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_report(report):
        shutil.copyfile(report, path)
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]


def assert_fits_a_phone(page, width):
    page.set_viewport_size({"width": width, "height": 844})
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(SCROLLING) == 0
    assert page.evaluate(CUT_OR_BROKEN) == []
    images = page.evaluate("[...document.images].map(image => [image.currentSrc, image.width])")
    assert images
    for address, shown in images:
        svg = base64.b64decode(address.partition(",")[2]).decode()
        drawn = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        sizes = map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))
        assert min(sizes) * shown / drawn >= 11
