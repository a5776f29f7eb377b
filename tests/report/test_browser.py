"""The page in a real browser: wide, narrow and in print, with markup wherever users write."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import riskbound as rb
from riskbound.report import render_report

MARKUP = "</title></svg><img src=x><script>alert(1)</script>$x^$ {{7*7}}\u202e"
SHOWN = MARKUP.replace("\u202e", "\\u202e")
SHORT, LONG = "<b>&amp;", "w" * 150

# Labels that stick out of their plot, or run into each other.
CRAMPED = """svgs => svgs.flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].map(t => [t, t.getBoundingClientRect()]);
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
  return texts
    .filter(([t, a]) => a.left < frame.left - 8 || a.right > frame.right + 8
      || texts.some(([u, b]) => u !== t && meet(a, b)))
    .map(([t]) => t.textContent);
})"""
SET_FONT = "(all, font) => all.forEach(t => t.style.setProperty('font-family', font, 'important'))"


def selection():
    sites = [MARKUP, SHORT, LONG] * 40
    certificate = rb.certify([0] * 120, [1] * 6 + [0] * 114, by={"site": sites})
    summary = {
        "table": MARKUP,
        "target": MARKUP,
        "selection_metric": "error in selection",
        "leaderboard": [
            {"name": MARKUP, "score": 0.1, "chosen": True, "remark": None},
            {"name": LONG, "score": None, "chosen": False, "remark": f"failed: {MARKUP}"},
        ],
        "survey": [
            {"family": "one", "subject": MARKUP, "metric": "error", "bound": 0.2},
            {"family": "two", "subject": None, "bound": None, "reason": MARKUP},
        ],
        "constant": {"metric": "error", "value": 0.5, "prediction": MARKUP},
        "left_out": {MARKUP: "an id"},
        "notes": [MARKUP],
    }
    certificate = replace(certificate, subject=MARKUP, assumptions=(MARKUP,), notes=(MARKUP,))
    return render_report(certificate, summary, file_name=MARKUP)


def comparison():
    scores = {MARKUP: [1] * 60, SHORT: [1, 0] * 30, LONG: [0] * 60}
    return render_report(rb.compare(scores).certificate)


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if chromium is None:  # CI installs it, or stops
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("render", [selection, comparison])
def test_the_page_stands_alone_fits_and_keeps_text_as_text(browser, tmp_path, render):
    file = tmp_path / "report.html"
    file.write_text(render(), "utf-8")
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(file.as_uri())

    assert page.locator("h1").inner_text().startswith("With 95% confidence")
    assert page.locator("script, img, main b").count() == 0
    assert SHOWN in page.locator("table").first.inner_text()
    assert "\u202e" not in page.content()
    ids = page.locator("[id]").evaluate_all("all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))

    for media, width, layout in [
        ("screen", 1200, "wide"),
        ("screen", 340, "narrow"),
        ("print", 660, "wide"),
    ]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        plots = page.locator("svg:visible")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert plots.count() == page.locator(f".{layout} svg:visible").count() >= 2
        assert SHORT in plots.first.text_content()
        for font in ("Liberation Sans", "DejaVu Sans", "monospace"):
            plots.locator("text").evaluate_all(SET_FONT, font)
            assert plots.evaluate_all(CRAMPED) == []
    assert events == [file.as_uri()]
