"""Searching the shareable files of a whole study for anything that is one row's own."""

import html
import re
from dataclasses import is_dataclass

import numpy as np
import pandas as pd
import pytest

import fewrows as fr
from tests.documents import text_of_document

N_ROWS = 61
RARE_WORDS = ["Kuru", "Progeria", "Zanzibar", "Okonkwo", "Quillfeather", "MRN70", "Whipple"]
TARGETS = {
    "classes": {"target": "ill", "ignore": ["cost", "days", "died"]},
    "number": {"target": "cost", "ignore": ["ill", "days", "died"]},
    "time": {"target": "days", "event": "died", "group": "clinic", "ignore": ["ill", "cost"]},
}


def patients(seed):
    """Every measurement has so many digits that it cannot turn up by chance."""
    rng = np.random.default_rng(seed)
    lab, marker = rng.normal(50, 10, N_ROWS), rng.lognormal(3, 0.5, N_ROWS)
    born = np.datetime64("1940-01-02") + rng.choice(15_000, N_ROWS, replace=False)
    risk = (lab - 50) / 5 + rng.normal(size=N_ROWS)
    table = pd.DataFrame(
        {
            "id": [f"MRN70{row:03}" for row in range(N_ROWS)],
            "surname": [
                f"Quillfeather{chr(97 + k // 26)}{chr(97 + k % 26)}" for k in range(N_ROWS)
            ],
            "diagnosis": ["Kuru", "kuru", "Kuru", "Progeria"] + ["flu", "asthma", "gout"] * 19,
            "clinic": ["north", "south"] * 27 + ["Zanzibar"] * 4 + ["Okonkwo"] * 3,
            "surgery": ["none"] * 60 + ["Whipple"],
            "lab": lab,
            "marker": np.r_[marker[:-1], 87654.321],
            "rare_lab": [431.7712, 12.3456] + [np.nan] * 59,
            "five_labs": [np.nan] * 56 + list(rng.uniform(1, 9, 5)),
            "born": born.astype(str),
            "ill": np.where(risk > 0, "yes", "no"),
            "cost": np.r_[76543.219, (500 + 40 * risk + marker * rng.normal(size=N_ROWS))[1:]],
            "days": 300 * rng.exponential(np.exp(-risk / 2)),
            "died": (np.arange(N_ROWS) % 4 > 0).astype(int),
        }
    )
    return table.round(6)


def plain(value):
    """Yield every array and text in a fitted estimator."""
    if isinstance(value, dict):
        value = list(value.items())
    elif is_dataclass(value) or hasattr(value, "get_params"):
        value = list(vars(value).values())
    elif isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        for part in value:
            yield from plain(part)
    else:
        yield str(value)


def shared_texts(folder):
    report = (folder / "report.html").read_text(encoding="utf-8")
    tables = " ".join(re.findall(r"<table.*?</table>", report, re.DOTALL))
    texts = {"the report's tables": html.unescape(re.sub("<.*?>", " ", tables))}
    for name in ("evaluation.json", "calculator.html", "plan.json"):
        if (folder / name).exists():
            texts[name] = (folder / name).read_text(encoding="utf-8")
    if (folder / "manuscript.docx").exists():
        texts["manuscript.docx"] = text_of_document(folder / "manuscript.docx")
    if (folder / "equation.fewrows").exists():
        texts["equation.fewrows"] = " ".join(plain(fr.load(folder / "equation.fewrows")))
    return texts


def exposed(text, table):
    """Return the words, dates and numbers of the text that are a row's own, to six digits."""
    found = [word for word in [*RARE_WORDS, *table["born"]] if word.lower() in text.lower()]
    cells = table[["lab", "marker", "rare_lab", "five_labs", "cost", "days"]].to_numpy().ravel()
    own = {f"{cell:.6g}" for cell in cells[~np.isnan(cells)]}
    # Limits lie half a range beyond the extremes, which could be worked out from them.
    low, high = table["lab"].min(), table["lab"].max()
    own |= {f"{end:.6g}" for end in (1.5 * low - high / 2, 1.5 * high - low / 2)}
    days = table["born"].to_numpy().astype("datetime64[D]").astype(int)
    own |= {str(day) for day in days if abs(day) > 1000 and day % 10}
    numbers = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text)
    return found + sorted(own & {f"{float(number):.6g}" for number in numbers})


@pytest.mark.filterwarnings("ignore::fewrows.TableWarning")
@pytest.mark.parametrize("outcome", TARGETS)
def test_no_shareable_file_exposes_a_row(outcome, tmp_path):
    table, cohort = patients(0), patients(1)
    model = "equation" if outcome == "time" else "vmatrix"
    options = {"id": "id", "by": ["clinic", "lab", "born"], "model": model, "repeats": 1, "jobs": 1}
    with pytest.warns(fr.TableWarning, match="The equation pools the levels of 'diagnosis'"):
        study = fr.run_study(table, **TARGETS[outcome], **options, docx=outcome == "time")
    study.write(tmp_path / "fit")
    study.validate(cohort, by=["clinic"], docx=outcome == "number").write(tmp_path / "validation")

    everyone = pd.concat([table, cohort])
    found = {
        f"{run}: {name}": exposed(text, everyone if run == "validation" else table)
        for run in ("fit", "validation")
        for name, text in shared_texts(tmp_path / run).items()
    }
    assert {name: items for name, items in found.items() if items} == {}
    assert "asthma" in shared_texts(tmp_path / "fit")["calculator.html"]
    assert len(exposed(table.to_csv().replace(",", " "), table)) > 4 * N_ROWS
