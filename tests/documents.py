"""Reading back a Word file."""

import docx


def cells_of(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def text_of_document(path):
    document = docx.Document(path)
    cells = [cell for table in document.tables for row in cells_of(table) for cell in row]
    return "\n".join([*(paragraph.text for paragraph in document.paragraphs), *cells])
