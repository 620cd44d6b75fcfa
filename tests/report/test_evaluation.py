import json
import pickle
import subprocess
import sys
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

from fewrows import evaluate
from fewrows.report.export import as_plain_data
from fewrows.report.plots import PLOTS
from fewrows.report.verdict import headline, verdict


@pytest.mark.parametrize("kind", PLOTS)
def test_each_plot_is_drawn_on_the_given_axes_alone(binary, kind):
    ax, other = Figure().subplots(2)
    assert binary.plot(kind, ax) is ax
    assert ax.has_data()
    assert ax.get_xlabel()
    assert not other.has_data()
    assert not plt.get_fignums()


def test_without_axes_a_plot_gets_a_figure(binary):
    ax = binary.plot()
    assert ax.figure is plt.gcf()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["ill", "guessing"]
    plt.close()


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        ("lift", "kind must be one of 'roc'"),
        ("importance", "importance=True"),
        ("permutation_test", "n_permutations"),
        ("learning_curve", "learning_curve=True"),
    ],
)
def test_a_plot_that_cannot_be_drawn_names_the_fix(binary, kind, advice):
    bare = replace(binary, importance=None, permutation_test=None, learning_curve=None)
    with pytest.raises(ValueError, match=advice):
        bare.plot(kind, Figure().subplots())


def test_it_shows_itself_as_text_and_in_a_notebook(binary, read_page):
    shown = read_page(replace(binary, notes=("Class <b> is rare.",))._repr_html_())
    assert repr(binary).startswith("LogisticRegression on 120 rows (3 folds, 2 repeats)")
    assert headline(binary) in repr(binary)
    assert verdict(binary) in shown.text
    assert "Class <b> is rare." in shown.text
    assert "style" not in {tag for tag, _ in shown.tags}


def test_it_survives_pickling(binary):
    assert repr(pickle.loads(pickle.dumps(binary))) == repr(binary)


def test_the_report_describes_the_rows_as_they_were(rng, tmp_path):
    X = rng.normal(size=(20, 2))
    result = evaluate(LogisticRegression(), X.view(), np.arange(20) % 2, n_splits=2, n_repeats=1)
    X[:] = np.nan
    result.write_report(tmp_path / "report.html")
    assert "No cell is missing." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_plain_data_is_strict_json(binary, awkward):
    data, blend = (
        json.loads(json.dumps(as_plain_data(result), allow_nan=False))
        for result in (binary, awkward.evaluation)
    )
    assert data["metrics"]["roc_auc"] == binary.summary.loc["roc_auc"].to_dict()
    assert data["baselines"]["class_shares"]["metrics"]["roc_auc"]["estimate"] == 0.5
    assert data["importance"][0] == {"column": "x0", **binary.importance.iloc[0]}
    assert data["permutation_test"]["p_value"] == 0.05
    assert data["settings"]["positive"] == "ill"
    assert list(blend["members"]) == ["deepboost", "vmatrix", "mixture"]
    assert blend["learning_curve"] is None


def test_matplotlib_waits_for_a_drawing_and_the_page_needs_no_pyplot(binary, tmp_path):
    script = """if True:
        import pickle, sys
        result = pickle.load(sys.stdin.buffer)
        repr(result), result._repr_html_()
        assert "matplotlib" not in sys.modules and "numba" not in sys.modules
        result.write_report("report.html")
        assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules
    """
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, input=pickle.dumps(binary), cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
