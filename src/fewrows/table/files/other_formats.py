"""Files that fewrows knows by their first bytes but does not read, so that it can say why."""

import re
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from fewrows.core.errors import InputError

_EXPORT = "Export the table from the program that made it, as CSV or xlsx."
_RESAVE = "Open it in a spreadsheet, and save it as xlsx or CSV."
_UNPACK = "Unpack it first."
_ORIGINAL = "Give the table itself, as CSV or xlsx."

_BY_START = (
    (
        rb"PK\x03\x04.{26}model\.json",
        "a fewrows model file",
        "If it was given as a model, it is damaged: fit or copy it again.",
    ),
    (
        rb"\x1f\x8b|\xfd7zX|\x28\xb5\x2f\xfd|BZh\d1AY",
        "compressed",
        _UNPACK + " If it is from R (.rds, .RData), save the table with write.csv.",
    ),
    (rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]", "an archive", _UNPACK),
    (rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", "Save the table with write.csv."),
    (rb"ARROW1|FEA1", "an Arrow (Feather) file", "Save the table as Parquet or CSV."),
    (rb"%PDF-", "a PDF file", _ORIGINAL),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "a picture", _ORIGINAL),
    (rb"\{\\rtf", "a text document (RTF)", _ORIGINAL),
    (rb"SQLite format 3", "an SQLite database", _EXPORT),
    (rb"\0\x01\0\0Standard (?:Jet|ACE)", "an Access database", _EXPORT),
    (rb"[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{8}\0\0", "a dBase file", _RESAVE),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", _EXPORT),
    (rb"\x89HDF|CDF[\x01\x02\x05]", "an HDF5 or NetCDF file", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"FCS\d\.\d ", "a flow cytometry file (FCS)", _EXPORT),
)
_BY_TEXT = (
    (
        rb"(?:<[?!][^>]*>\s*)*<(?:!doctype html|html|head|body|meta|table|style|div)[\s>]"
        rb"|<\w+[\s>].*<table[\s>]|mime-version:",
        "a web page (HTML), whatever its name",
        _RESAVE,
    ),
    (rb"<\?xml.*(?:office:spreadsheet|office:document)", "a spreadsheet in XML", _RESAVE),
    (rb"<\?xml|<(?!stata_dta)[\w:]+[^<>]*>\s*<.*</\w", "an XML file", _EXPORT),
    (rb"id;p.*\nc;[xy]\d+;", "a SYLK spreadsheet", _RESAVE),
    (rb"##title=.*##jcamp", "a JCAMP-DX spectrum", _EXPORT),
    (rb'(?:\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\[', "a JSON file", _EXPORT),
    (rb"(?:%[^\n]*\n\s*)*@relation\s", "a Weka file (ARFF)", "Save it from Weka as CSV."),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the real file with git lfs pull."),
)
_BY_MEMBER = (
    ("xl/workbook.bin", "a binary workbook (xlsb)", _RESAVE),
    ("word/document.xml", "a Word document", _ORIGINAL),
    ("ppt/presentation.xml", "a PowerPoint presentation", _ORIGINAL),
    ("Index/Document.iwa", "an Apple Numbers or Pages file", _EXPORT),
    ("xdata.json", "a jamovi file", _EXPORT),
)
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}


def refuse_other_formats(path: Path, name: str, start: bytes) -> None:
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    found = [kind for form, *kind in _BY_START if re.match(form, start, re.DOTALL)]
    found += [kind for form, *kind in _BY_TEXT if re.match(form, text, re.DOTALL)]
    if start.startswith(b"PK"):
        with suppress(BadZipFile, NotImplementedError, ValueError), ZipFile(path) as archive:
            members = set(archive.namelist())
            found += [kind for member, *kind in _BY_MEMBER if member in members]
            if members.isdisjoint(_WORKBOOK_MEMBERS):
                found.append(["a zip archive", _UNPACK])
    if found:
        what, fix = found[0]
        raise InputError(f"{name} is {what}, which fewrows does not read as a table. {fix}")
