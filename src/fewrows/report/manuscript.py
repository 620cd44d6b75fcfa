"""The manuscript: the report's methods and results, with its main tables and figures numbered."""

import re
from functools import cache
from pathlib import Path

import lxml.html
from lxml.html import HtmlElement, builder
from markupsafe import Markup

from fewrows.report.charts.axes import as_png
from fewrows.report.charts.chart import Chart
from fewrows.report.charts.svg import as_file, as_svg
from fewrows.report.findings import Findings
from fewrows.report.page import render
from fewrows.report.templating import Medium
from fewrows.report.word import write_document
from fewrows.report.wording import listed

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Manuscript:
    """The report's elements of the CSS class "paper", less any of the class "screen"."""

    def __init__(self, found: Findings) -> None:
        charts: list[Chart] = []

        def embed(chart: Chart, title: str) -> Markup:
            charts.append(chart)
            return Markup('<img src="{}">').format(len(charts) - 1)

        medium = Medium(found.noun, "predictor", "the null model", embed)
        html = _NOT_IN_XML.sub(" ", render("manuscript.html", found, medium))
        self._page = lxml.html.document_fromstring(html)
        for aside in self._page.find_class("screen"):
            aside.drop_tree()
        for section in self._page.find_class("exhibits"):
            section[:] = section.find_class("paper")
        _number_and_cite(self._page)
        self._charts: dict[str, Chart] = {}
        for number, image in enumerate(self._page.iter("img"), 1):
            self._charts[name := f"figure-{number}"] = charts[int(image.get("src"))]
            image.set("src", name)
        self._png = cache(lambda name: as_png(self._charts[name]))

    def write(self, path: Path) -> None:
        write_document(self._page, {name: self._png(name) for name in self._charts}, path)

    @property
    def figures(self) -> list[str]:
        """The names of the figures' files."""
        return [f"{name}.{suffix}" for name in self._charts for suffix in ("svg", "png")]

    def write_figure(self, file: str, path: Path) -> None:
        name, suffix = file.split(".")
        path.write_bytes(
            self._png(name) if suffix == "png" else as_file(as_svg(self._charts[name]))
        )


def _number_and_cite(page: HtmlElement) -> None:
    """Number each caption, and end each section's paragraph with the numbers of its exhibits."""
    counts = {"table": 0, "figure": 0}
    for section in page.iter("section"):
        cited = []
        for exhibit in list(section.iter(*counts)):
            counts[exhibit.tag] += 1
            cited.append(label := f"{exhibit.tag.title()} {counts[exhibit.tag]}")
            title = exhibit.find("b" if exhibit.tag == "figure" else "caption")
            heading = builder.B(f"{label}. {title.text_content().strip()}. ")
            caption = exhibit.find("figcaption") if exhibit.tag == "figure" else title
            if caption is title:
                caption.clear()
            heading.tail, caption.text = caption.text, None
            caption.insert(0, heading)
        if cited:
            paragraph = section.find("p")
            paragraph.text = f"{paragraph.text} See {listed(cited)}."
