import html
import json
import os
import re
import shutil
import subprocess

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
WIDTHS = [340, 1200]

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")

# A headless window cannot be as narrow as a phone, so the report is measured inside frames.
MEASURE = """
const measure = ({contentWindow: view, contentDocument: page}) => {
  const all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const inside = (a, b) =>
    a.left > b.left - 1 && a.right < b.right + 1 && a.top > b.top - 1 && a.bottom < b.bottom + 1;
  return {
    overflow: page.documentElement.scrollWidth - view.innerWidth,
    scrolled: all(".scroll").filter(s => s.scrollWidth > s.clientWidth + 1).map(s => s.innerText),
    plotWidths: all("svg").map(svg => box(svg).width),
    cutOff: all("svg text")
      .filter(t => !inside(box(t), box(t.ownerSVGElement))).map(t => t.textContent),
    smallestText: Math.min(...all("svg text").map(t =>
      parseFloat(view.getComputedStyle(t).fontSize) * t.ownerSVGElement.getScreenCTM().a)),
    fetched: view.performance.getEntriesByType("resource").map(entry => entry.name),
    embedded: all("script, img, iframe").length,
    text: page.body.innerText,
  };
};
onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
};
"""


@pytest.fixture(scope="module")
def views(awkward, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("browser"), html.escape(awkward.page.html)
    frames = "".join(f'<iframe width={width} srcdoc="{source}"></iframe>' for width in WIDTHS)
    harness = folder / "harness.html"
    harness.write_text(f"<meta charset=utf-8><script>{MEASURE}</script>{frames}", encoding="utf-8")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        f"--user-data-dir={folder / 'profile'}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root otherwise.
    command = [BROWSER, *flags, "--dump-dom", harness.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    measured = json.loads(html.unescape(re.search("<body>(.*)</body>", dom.stdout, re.S)[1]))
    return dict(zip(WIDTHS, measured, strict=True))


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_spills_sideways(views, width):
    assert views[width]["overflow"] <= 0
    assert views[width]["scrolled"] == []


@pytest.mark.parametrize("width", WIDTHS)
def test_every_plot_is_whole_and_legible(views, width):
    assert len(views[width]["plotWidths"]) == 11
    assert min(views[width]["plotWidths"]) > 250
    assert views[width]["cutOff"] == []
    assert views[width]["smallestText"] >= 7.5


def test_names_stay_text_and_nothing_is_fetched(views, awkward):
    view = views[1200]
    assert (view["fetched"], view["embedded"]) == ([], 0)
    for name in (*awkward.X, *set(awkward.y), awkward.context.table):
        assert name in view["text"]
