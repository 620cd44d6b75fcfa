import shutil
import subprocess

import pytest

from tests.browser import measure_pages, needs_browser, open_in_browser
from tests.report.conftest import page_of

WIDTHS = [340, 1200]

pytestmark = needs_browser

MEASURE = """
const measure = ({contentWindow: view, contentDocument: page}) => {
  const all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const inside = (a, b) =>
    a.left > b.left - 1 && a.right < b.right + 1 && a.top > b.top - 1 && a.bottom < b.bottom + 1;
  return {
    overflow: page.documentElement.scrollWidth - view.innerWidth,
    scrolled: all(".scroll:not(.wide)")
      .filter(s => s.scrollWidth > s.clientWidth + 1).map(s => s.innerText),
    plotWidths: all(".chart").map(svg => box(svg).width),
    cutOff: all("svg text")
      .filter(t => !inside(box(t), box(t.ownerSVGElement))).map(t => t.textContent),
    smallestText: Math.min(...all("svg text").map(t =>
      parseFloat(view.getComputedStyle(t).fontSize) * t.ownerSVGElement.getScreenCTM().a)),
    fetched: view.performance.getEntriesByType("resource").map(entry => entry.name),
    embedded: all("script, img, iframe").length,
    text: page.body.innerText,
    copied: all("#scores table").map(table => {
      page.getSelection().selectAllChildren(table);
      return page.getSelection().toString();
    }),
  };
};
"""


@pytest.fixture(scope="module")
def views(awkward, rare, number, validation, tmp_path_factory):
    """By width, each page with all its folded parts open."""
    pages = [awkward.page, *map(page_of, (rare, number, validation))]
    framed = [(p.html.replace("<details", "<details open"), w) for w in WIDTHS for p in pages]
    measured = measure_pages(MEASURE, framed, tmp_path_factory.mktemp("browser"))
    return dict(zip(WIDTHS, (measured[: len(pages)], measured[len(pages) :]), strict=True))


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_spills_sideways(views, width):
    for view in views[width]:
        assert view["overflow"] <= 0
        assert view["scrolled"] == []


@pytest.mark.parametrize("width", WIDTHS)
def test_every_plot_is_whole_and_legible(views, width):
    for view in views[width]:
        assert min(view["plotWidths"]) > 250
        assert view["cutOff"] == []
        assert view["smallestText"] >= 7.5


def test_names_stay_text_and_nothing_is_fetched(views, awkward):
    view = views[1200][0]
    assert (view["fetched"], view["embedded"]) == ([], 0)
    for name in (*awkward.X, *set(awkward.y), awkward.context.table):
        assert name in view["text"]


def test_a_copied_table_keeps_its_numbers_apart(views, rare):
    auc = "{:.3f} ({:.3f} to {:.3f})".format(*rare.summary.loc["roc_auc"])
    assert f"\nROC AUC\t{auc}\t0.500\n" in views[1200][1]["copied"][0]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_folded_parts_are_printed(number, tmp_path):
    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    page.write_text(page_of(number).html, encoding="utf-8")
    open_in_browser(page, f"--print-to-pdf={pdf}")
    text = subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8")
    assert "Class imbalance" in text
    assert "Save as" not in text
