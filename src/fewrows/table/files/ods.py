"""Walking through an OpenDocument file, where a row or a cell says how often it repeats."""

from collections.abc import Iterator
from functools import partial
from typing import IO
from xml.parsers import expat

Element = tuple[str, dict[str, str], range, range]
"""A tag, its attributes, and the sheet's rows and columns that it covers, from 0."""


def ods_elements(xml: IO[bytes]) -> Iterator[Element]:
    rows = columns = range(0)
    for tag, attributes in _start_tags(xml):
        if tag == "table:table":
            rows = columns = range(0)
        elif tag == "table:table-row":
            rows, columns = _after(rows, attributes, "rows"), range(0)
        elif tag.endswith(("table-cell", "table-column")):
            columns = _after(columns, attributes, "columns")
        yield tag, attributes, rows, columns


def ods_count(attributes: dict[str, str], what: str) -> int:
    count = attributes.get(f"table:number-{what}", "1")
    return int(count[:12]) if count.isdecimal() else 1


def _after(previous: range, attributes: dict[str, str], axis: str) -> range:
    return range(previous.stop, previous.stop + ods_count(attributes, f"{axis}-repeated"))


def _start_tags(xml: IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    tags: list[tuple[str, dict[str, str]]] = []
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: tags.append((tag, attributes))
    for block in iter(partial(xml.read, 1 << 20), b""):
        parser.Parse(block)
        yield from tags
        tags.clear()
