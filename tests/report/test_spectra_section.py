"""The report judges a spectrum by region, and the columns beside it one by one."""

import re

import numpy as np
import pandas as pd

from fewrows import run_study
from tests.blend.test_spectra import N_POINTS, scattered
from tests.documents import text_of_document


def test_the_analytes_band_is_named_in_place_of_single_wavelengths(tmp_path):
    spectra, y = scattered(50, interference=0.1)
    heat = np.random.default_rng(1).normal(size=50)
    names = [f"<b>{1000 + 10 * point}" for point in range(N_POINTS)]
    table = pd.DataFrame(spectra, columns=names).assign(heat=20 + 50 * heat, y=y + heat / 3)
    run_study(table, "y", repeats=1, jobs=1, docx=True).write(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    sections = dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL))
    strongest = sections["spectra"].partition("Largest R²")[2].partition("<td>")[0]
    first, last = map(int, re.findall(r"&lt;b&gt;(\d+)", strongest))
    assert 1050 < first < 1200 < last < 1350  # The other bands lie at 1,400 and beyond.
    assert "heat" in sections["columns"]
    assert "&lt;b&gt;" not in sections["columns"]
    assert "<b>1000" not in page
    assert "Savitzky-Golay" in sections["methods"]
    paper = text_of_document(tmp_path / "manuscript.docx")
    assert f"most strongly associated with <b>{first} to <b>{last} (R² up to" in paper
    assert re.search(r"Figure \d\. Spectra by outcome\. .* half of the participants", paper)
