"""Copy a CSV file's cells into an ods workbook, with no library that a bare install lacks."""

import csv
import sys
from html import escape
from pathlib import Path
from zipfile import ZipFile

source, destination = map(Path, sys.argv[1:])
cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
rows = "".join(
    f"<table:table-row>{''.join(cell.format(escape(text)) for text in row)}</table:table-row>"
    for row in csv.reader(source.read_text("utf-8-sig").splitlines())
)
with ZipFile(destination, "w") as book:
    book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
    book.writestr(
        "content.xml",
        f'<office:document-content><table:table table:name="S">{rows}</table:table>'
        "</office:document-content>",
    )
