import re
from xml.etree import ElementTree

import docx
import pytest
from PIL import Image

import fewrows as fr
from fewrows.report.findings import Findings
from fewrows.report.manuscript import Manuscript
from tests.documents import cells_of, text_of_document
from tests.report.conftest import NAMES, cohort

QUICK = {"model": "equation", "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def table():
    X, y, _ = cohort(150, 0, intercept=-0.5)
    return X.assign(status=y)


@pytest.fixture(scope="module")
def study(table):
    return fr.run_study(table, "status", unit=["marker=mg/L"], by=["sex"], docx=True, **QUICK)


@pytest.fixture
def folder(study, tmp_path):
    study.write(tmp_path / "study")
    return tmp_path / "study"


def test_the_tables_hold_the_scores_and_the_counts(study, table, folder):
    characteristics, scores, *_ = map(cells_of, docx.Document(folder / "manuscript.docx").tables)
    n_male = (table.sex == "male").sum()
    assert characteristics[0][:2] == ["Characteristic", "All (n = 150)"]
    assert characteristics[1][0] == "marker (mg/L)"
    assert characteristics[-1][:2] == ["sex: male", f"{n_male} ({n_male / 150:.0%})"]
    assert scores[0] == ["Score", "The equation", "The null model"]
    auc = "{:.3f} ({:.3f} to {:.3f})".format(*study.evaluation.summary.loc["roc_auc"])
    assert ["ROC AUC", auc, "0.500"] in scores


def test_it_speaks_as_a_paper_does(folder):
    text = text_of_document(folder / "manuscript.docx")
    assert re.search(r"\nMethods\n.*150 participants.*\nResults\n", text, re.DOTALL)
    assert not re.findall(
        r"(?i).{0,30}(?:\b(?:rows?|columns?|guessing|your?)\b|--\w|  )", text[400:]
    )


def test_captions_explain_no_gap_that_the_tables_lack(folder):
    assert "too few outcomes" not in text_of_document(folder / "manuscript.docx")


def test_each_table_and_figure_is_captioned_and_cited_in_order(folder):
    document = docx.Document(folder / "manuscript.docx")
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    cited = " ".join(re.findall("See (.*)", text))
    for kind, exhibits in (("Table", document.tables), ("Figure", document.inline_shapes)):
        numbers = [str(n + 1) for n in range(len(exhibits))]
        assert len(numbers) >= 5
        assert re.findall(rf"\n{kind} (\d+)\. \w", text) == numbers
        assert re.findall(rf"{kind} (\d+)", cited) == numbers
    assert len(list((folder / "figures").iterdir())) == 2 * len(document.inline_shapes)


def test_a_figure_is_fit_for_print(folder):
    with Image.open(folder / "figures/figure-1.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert picture.width > 1200
    svg = ElementTree.parse(folder / "figures/figure-1.svg").getroot()
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    assert "Sensitivity" in svg.itertext()


def test_an_earlier_runs_figures_do_not_pass_for_a_later_ones(table, folder):
    (folder / "figures/mine.png").write_bytes(b"mine")
    later = fr.run_study(table, "status", evaluate=False, docx=True, **QUICK)
    with pytest.warns(fr.TableWarning, match="older than this model"):
        later.write(folder)
    names = {path.name for path in (folder / "figures").iterdir()}
    assert {n for n in names if "earlier" not in n} == {"figure-1.png", "figure-1.svg", "mine.png"}
    assert (folder / "manuscript.earlier.docx").exists()


def test_an_edited_manuscript_is_kept(study, folder):
    (folder / "manuscript.docx").write_bytes(b"a week's work")
    with pytest.warns(fr.TableWarning, match="manuscript.earlier.docx"):
        study.write(folder)
    assert (folder / "manuscript.earlier.docx").read_bytes() == b"a week's work"


def test_an_opened_study_copies_them(study, folder, tmp_path):
    fr.open_study(folder).write(tmp_path / "copy")
    for name in study.files:
        assert (tmp_path / "copy" / name).read_bytes() == (folder / name).read_bytes()


@pytest.mark.filterwarnings("ignore:Glyph", "ignore:Matplotlib currently does not support")
def test_names_stay_text(awkward, tmp_path):
    X = awkward.X.rename(columns={NAMES[1]: "bell\x07"})
    found = Findings(X, awkward.y, model=fr.EquationClassifier().fit(X, awkward.y))
    Manuscript(found).write(tmp_path / "manuscript.docx")
    text = text_of_document(tmp_path / "manuscript.docx")
    assert all(name in text for name in [NAMES[0], "bell", *NAMES[2:], *set(awkward.y)])
