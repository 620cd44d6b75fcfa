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
from fewrows.report.plots.catalogue import PLOTS
from fewrows.report.verdict import verdict, verdict_of

OF_OTHER_RUNS = {
    "observed": "number",
    "residuals": "number",
    "subgroups": "rare",
    "kaplan_meier": "times",
}
OF_OTHER_RUNS |= dict.fromkeys(["score_by_columns", "chosen_columns"], "short")


@pytest.mark.parametrize("kind", PLOTS)
def test_each_plot_is_drawn_on_the_given_axes_alone(request, kind):
    ax, other = Figure().subplots(2)
    assert request.getfixturevalue(OF_OTHER_RUNS.get(kind, "binary")).plot(kind, ax) is ax
    assert ax.has_data()
    assert ax.get_xlabel()
    assert not other.has_data()
    assert not plt.get_fignums()


def test_without_axes_a_plot_gets_a_figure(binary):
    ax = binary.plot()
    assert ax.figure is plt.gcf()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["ill", "chance"]
    plt.close()


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        ("lift", "kind must be one of 'roc'"),
        ("importance", "importance=True"),
        ("permutation_test", "n_permutations"),
        ("learning_curve", "learning_curve=True"),
        ("subgroups", "by="),
        ("score_by_columns", "max_columns"),
        ("residuals", "predicted number"),
    ],
)
def test_a_plot_that_cannot_be_drawn_names_the_fix(binary, kind, advice):
    bare = replace(binary, importance=None, permutation_test=None, learning_curve=None)
    with pytest.raises(ValueError, match=advice):
        bare.plot(kind, Figure().subplots())


def test_an_effect_is_drawn_for_the_column_asked_for(rare):
    ax = rare.plot("effect", Figure().subplots(), column="age")
    assert ax.get_xlabel() == "age"
    np.testing.assert_allclose(ax.lines[0].get_ydata(), rare.effects["age"].curves.mean(0)[:, 0])
    with pytest.raises(ValueError, match="these columns only"):
        rare.plot("effect", column="height")
    assert not plt.get_fignums()


def test_it_shows_itself_as_text_and_in_a_notebook(binary, read_page):
    shown = read_page(replace(binary, notes=("Class <b> is rare.",))._repr_html_())
    assert repr(binary).startswith("LogisticRegression on 120 rows (3 folds, 2 repeats)")
    assert verdict_of(binary).headline in repr(binary)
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


def test_the_page_is_drawn_without_matplotlib(binary, tmp_path):
    script = """if True:
        import pickle, sys
        result = pickle.load(sys.stdin.buffer)
        repr(result), result._repr_html_()
        result.write_report("report.html")
        assert "matplotlib" not in sys.modules and "numba" not in sys.modules
    """
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, input=pickle.dumps(binary), cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
