"""A page of simple HTML as a Word document: headings, paragraphs, tables and pictures."""

import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

_STYLES = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2", "pre": "Quote", "li": "List Bullet"}
_TEXT_WIDTH = 17.0  # In centimetres.
_LONGEST_LINE = 34  # In letters.
_BOLD = 1.3  # A bold letter's width, relative to a plain one's.


def write_document(page: HtmlElement, pictures: Mapping[str, bytes], path: Path) -> None:
    """``pictures`` has a PNG for the ``src`` of each figure's ``img``."""
    document = _blank_document()
    document.core_properties.title = " ".join(page.find(".//h1").text_content().split())[:255]
    _add_blocks(document, page, pictures)
    document.save(str(path))


def _blank_document() -> Document:
    """Return A4 pages in plain black, as journals ask for."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    (section,) = document.sections
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin = section.right_margin = Cm((21 - _TEXT_WIDTH) / 2)
    for name, size in {"Title": 18, "Heading 1": 14, "Heading 2": 12, "Caption": 10}.items():
        font = document.styles[name].font
        font.size, font.color.rgb = Pt(size), RGBColor(0, 0, 0)
    document.styles["Caption"].font.bold = False
    for name in ("Normal", "Caption"):
        document.styles[name].paragraph_format.space_before = Pt(6)
    cell = document.styles["No Spacing"]
    cell.font.size = Pt(9)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(1.5)
    return document


def _add_blocks(document: Document, parent: HtmlElement, pictures: Mapping[str, bytes]) -> None:
    for element in parent:
        if element.tag == "table":
            _add_table(document, element)
        elif element.tag == "figure":
            document.add_picture(BytesIO(pictures[element.find("img").get("src")]))
            document.paragraphs[-1].paragraph_format.keep_with_next = True
            _fill(document.add_paragraph(style="Caption"), element.find("figcaption"))
        elif element.tag == "p" or element.tag in _STYLES:
            style = "Caption" if "soft" in element.classes else _STYLES.get(element.tag)
            _fill(document.add_paragraph(style=style), element)
        else:
            _add_blocks(document, element, pictures)


def _add_table(document: Document, source: HtmlElement) -> None:
    """Rule it above and below its header and at its foot, and repeat the header on each page."""
    caption = document.add_paragraph(style="Caption")
    _fill(caption, source.find("caption"))
    caption.paragraph_format.keep_with_next = True
    lines = list(source.iter("tr"))
    table = document.add_table(0, len(lines[0]))
    table.autofit = False
    for column, width in zip(table.columns, _widths(lines), strict=True):
        column.width = Cm(width)
    for at, line in enumerate(lines):
        row, is_last = table.add_row(), at == len(lines) - 1
        row_element = document.element.body.tbl_lst[-1].tr_lst[-1]
        marks = ["w:cantSplit"] if at else ["w:cantSplit", "w:tblHeader"]
        row_element.get_or_add_trPr().extend(map(OxmlElement, marks))
        rules = ["bottom"] if at else ["top", "bottom"]
        for place, (cell, content) in enumerate(zip(row.cells, line, strict=True)):
            (paragraph,) = cell.paragraphs
            paragraph.style = "No Spacing"
            _fill(paragraph, content, is_bold=not at)
            paragraph.paragraph_format.keep_with_next = not is_last and (len(lines) < 20 or at < 3)
            if place:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            elif "within" in line.classes:
                paragraph.paragraph_format.left_indent = Cm(0.4)
            if is_last or not at:
                sides = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in rules)
                borders = parse_xml(f"<w:tcBorders {nsdecls('w')}>{sides}</w:tcBorders>")
                row_element.tc_lst[place].get_or_add_tcPr().append(borders)


def _widths(lines: list[HtmlElement]) -> list[float]:
    """Share the page among the columns by their longest cells. A heading may wrap."""
    needs = []
    for head, *cells in zip(*lines, strict=True):
        longest_word = _BOLD * max(map(len, head.text_content().split()), default=0)
        longest_cell = max((len(" ".join(c.text_content().split())) for c in cells), default=0)
        needs.append(min(max(longest_word, longest_cell), _LONGEST_LINE))
    return [_TEXT_WIDTH * (need + 3) / (sum(needs) + 3 * len(needs)) for need in needs]


def _fill(paragraph: Paragraph, element: HtmlElement, is_bold: bool = False) -> None:
    """Write an element's text with its emphasis, and collapse its spaces as a browser would."""
    after_space = True
    for raw, tags in _texts(element, frozenset()):
        text = re.sub(r"[ \t\r\n]+", " ", raw)
        if text := text.lstrip(" ") if after_space else text:
            run, after_space = paragraph.add_run(text), text.endswith(" ")
            run.bold, run.italic = is_bold or "b" in tags or None, "i" in tags or None
            run.font.subscript = "sub" in tags or None
    if after_space and paragraph.runs:
        paragraph.runs[-1].text = paragraph.runs[-1].text.rstrip(" ")


def _texts(element: HtmlElement, tags: frozenset[str]) -> Iterator[tuple[str, frozenset[str]]]:
    yield element.text or "", tags
    for child in element:
        yield from _texts(child, tags | {child.tag})
        yield child.tail or "", tags
