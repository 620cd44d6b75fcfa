"""Every sentence of the methods is said by the runs of which it is true, and by no other."""

import re

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import fewrows as fr
from fewrows.study.observer import Observer
from fewrows.study.plan import RiskPlan
from fewrows.study.run_risk import carry_out_risk_validation
from tests.report.conftest import Page, cohort

CROSS_VALIDATED = {"plain", "kept", "straight", "groups", "competing", "prevalence", "foreign"}
CROSS_VALIDATED |= {"noise"}
FITTED = CROSS_VALIDATED | {"unevaluated"}
TRUE_OF = {
    "fold cross-validation": CROSS_VALIDATED,
    "There was no external validation": CROSS_VALIDATED,
    "Performance was not estimated": {"unevaluated"},
    "with no refitting": {"validation", "risk"},
    "represented by its predicted risks": {"risk"},
    "The cohorts were compared": {"validation"},
    "The development cohort had 120 participants": {"validation"},
    "could enter as its logarithm": FITTED - {"straight"} | {"validation"},
    "It was required to include noise": {"kept"},
    "Forward selection chose its other predictors": {"kept"},
    "60 groups given by “person” kept within one fold": {"groups"},
    "The data were 120 observations": {"groups"},
    "Fine and Gray": {"competing"},
    "prevalence of 2%": {"prevalence"},
    "The model was GaussianNB().": {"foreign"},
    "A simpler model, the equation": {"foreign"},
    "training median": {"straight"},
    "importance was the rise": CROSS_VALIDATED - {"noise"},
    "accumulated local effects": CROSS_VALIDATED - {"noise"},
    "Wald intervals and tests": FITTED,
}


def patients(seed):
    X, y, logit = cohort(120, seed, intercept=0.0)
    return X.assign(status=y), logit


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    def fit(table, target="status", model="equation", **options):
        return fr.run_study(table, target, model=model, repeats=1, jobs=1, docx=True, **options)

    (table, logit), rng = patients(0), np.random.default_rng(0)
    times = table.assign(
        years=rng.exponential(np.exp(-logit)), status=rng.choice([0, 1, 1, 2], 120)
    )
    risks = table.assign(risk=1 / (1 + np.exp(-logit)))
    studies = {
        "plain": (plain := fit(table)),
        "validation": plain.validate(patients(1)[0].eval("age = age + 50")),
        "risk": carry_out_risk_validation(
            RiskPlan(target="status", risk="risk"), risks, Observer()
        ),
        "kept": fit(table, max_columns=2, keep=["noise"]),
        "straight": fit(table.assign(age=table.age.mask(table.index < 8)), curves=False),
        "groups": fit(table.assign(person=np.arange(120) // 2), group="person"),
        "competing": fit(times, "years", event="status", positive="1", censored=["0"]),
        "prevalence": fit(table, prevalence=0.02),
        "foreign": fit(table, model=GaussianNB()),
        "noise": fit(table.assign(status=rng.permutation(table.status))),
        "unevaluated": fit(table, evaluate=False),
    }
    path, pages = tmp_path_factory.mktemp("methods") / "report.html", {}
    for name, study in studies.items():
        study.files["report.html"](path)
        pages[name] = Page(path.read_text(encoding="utf-8"))
    pages["plain"].study = plain
    return pages


pytestmark = pytest.mark.filterwarnings("ignore::fewrows.TableWarning")


@pytest.mark.parametrize("sentence", TRUE_OF)
def test_a_sentence_is_said_only_where_it_is_true(pages, sentence):
    assert {name for name, page in pages.items() if sentence in page.text} == TRUE_OF[sentence]


def test_a_kept_column_is_not_counted_as_chosen(pages):
    chosen = pages["kept"].plots["How often each column was chosen"]
    assert "marker" in chosen
    assert "noise" not in chosen


def test_a_validation_is_set_beside_its_development(pages):
    text, before = pages["validation"].text, pages["plain"].study.evaluation.summary.loc["roc_auc"]
    n_events = (patients(0)[0].status == "event").sum()
    assert re.search(
        rf"development cohort had 120 rows: [^.]*, {n_events} \(\d+%\) in “event”", text
    )
    assert "cross-validated ROC AUC of {:.3f} ({:.3f} to {:.3f}) there".format(*before) in text
    low, high = re.search(r"age number: (\S+) to (\S+)", text).groups()
    assert 40 <= float(low) < float(high) <= 60
