from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from fewrows import EquationClassifier, EquationRegressor, evaluate, run_study, validate
from fewrows.evaluation.result import Caution
from fewrows.outcomes.class_metrics import METRICS
from fewrows.report.export import as_plain_data
from fewrows.report.verdict import verdict, verdict_of
from fewrows.report.wording import difference, p_value, percent, significant
from fewrows.study.verdict import judge
from tests.report.conftest import cohort, findings_of, page_of


def headline(result):
    return verdict_of(result).headline


def rejudged(result, **changes):
    result = replace(result, **changes)
    return replace(result, judgement=judge(result))


def with_gap(result, rival, **gaps):
    """Return the result with these (estimate, low, high) as its differences from a rival."""
    difference = result.baselines[rival].difference.copy()
    for metric, gap in gaps.items():
        difference.loc[metric] = gap
    changed = replace(result.baselines[rival], difference=difference)
    return rejudged(result, baselines=result.baselines | {rival: changed})


def quickly(estimator, X, y):
    return evaluate(estimator, X, y, n_repeats=1, importance=False)


def test_it_gives_the_numbers(binary):
    text, accuracy = verdict(binary), binary.baselines["logistic"].summary.loc["accuracy"]
    assert text.startswith("There is a real and strong signal (p < 0.001). Use and publish the")
    assert f"{accuracy.estimate:.0%} of held-out rows" in text
    assert f"expect {accuracy.low:.0%} to {accuracy.high:.0%}" in text
    assert "p = 0.050." in text


def test_it_says_who_wins_where_that_is_clear(rng):
    X = rng.normal(size=(300, 4))
    crossed = quickly(KNeighborsClassifier(15), X[:, :2], X[:, 0] * X[:, 1] > 0)
    slanted = quickly(DecisionTreeClassifier(max_depth=1), X, X.sum(axis=1) + X[:, 0] > 0)
    assert headline(crossed).endswith("Use the model: it is clearly better than the equation.")
    assert headline(slanted).endswith("the equation: it is clearly better than the model.")


@pytest.mark.parametrize(("shape", "n_positive"), [((60, 300), 30), ((80, 5), 9), ((60, 5), 30)])
def test_noise_reads_as_noise(rng, shape, n_positive):
    for _ in range(3):
        y = np.arange(shape[0]) < n_positive
        text = verdict(quickly(LogisticRegression(), rng.normal(size=shape), y))
        assert text.startswith("There is no evidence of a signal")
        assert "Do not rely on the predictions" in text


def test_a_modest_signal_in_a_number_is_real_but_weak(rng):
    X = rng.normal(size=(200, 8))
    text = verdict(quickly(EquationRegressor(), X, 0.4 * X[:, 0] + rng.normal(size=200)))
    assert text.startswith("There is a real but weak signal")
    assert "rely" not in text


def test_a_model_that_misses_a_real_signal_is_not_recommended(rng):
    X, y, _ = cohort(150, 0, intercept=0.0)
    result = quickly(DummyClassifier(), X.drop(columns="sex"), y)
    assert headline(result).endswith("the equation: it is clearly better than the model.")
    assert not result.judgement.is_useful


def test_a_short_equation_is_named_by_its_columns_and_has_its_own_score():
    X, y, _ = cohort(150, 0, intercept=0.0)
    options = {"model": LogisticRegression(), "max_columns": 1, "repeats": 1, "jobs": 1}
    study = run_study(X.assign(y=y), "y", **options)
    its_auc = study.evaluation.baselines["equation"].summary.loc["roc_auc"]
    assert "equation of “marker”" in study.verdict
    assert "equation has ROC AUC {:.3f} ({:.3f} to {:.3f})".format(*its_auc) in study.verdict


def test_ordered_classes_get_their_error_in_grades(ordered):
    rows = ordered.predictions[["label", "prediction"]].map(["none", "mild", "severe"].index)
    assert f"off by {(rows.label - rows.prediction).abs().mean():.3f} (" in verdict(ordered)


def test_a_p_value_never_rounds_across_five_percent():
    shown = [p_value(p) for p in (0.0004, 0.004, 0.03, 0.054, 0.3)]
    assert shown == ["p < 0.001", "p = 0.004", "p = 0.03", "p = 0.054", "p = 0.30"]


def test_rounding_never_claims_perfection_or_hides_a_sign():
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [difference(value, METRICS["brier"]) for value in (-3e-4, -1e-5, -1e-17)] == [
        "−0.0003",
        "−0.0000",
        "+0.000",
    ]


def test_a_number_of_any_size_keeps_its_digits():
    values = [0, 0.00001234, -0.01234, 12.34, 123456.7]
    assert list(map(significant, values)) == ["0", "0.0000123", "−0.0123", "12.3", "123,457"]


def test_only_a_narrow_interval_makes_two_models_alike(binary):
    narrow = with_gap(binary, "logistic", log_loss=(0.0, -0.005, 0.005))
    wide = with_gap(binary, "logistic", log_loss=(-1.36, -3.0, 0.3))
    assert "about as good" in headline(narrow)
    assert "the model is not clearly better" in headline(wide)
    assert "log-loss" not in verdict(wide)


def test_a_lead_in_the_loss_alone_is_named_as_such(binary):
    result = with_gap(binary, "logistic", log_loss=(-0.1, -0.15, -0.05), roc_auc=(0.0, -0.1, 0.1))
    assert headline(result).endswith("in the accuracy of its probabilities, though not in ROC AUC.")


def test_the_equation_is_not_compared_with_itself(rare):
    assert headline(rare).endswith("Use and publish the equation.")
    assert "the model" not in verdict(rare).lower()


def test_a_rare_event_leads_with_auc_and_calibration(rare):
    text = verdict(replace(rare, outcome=replace(rare.outcome, threshold=None)))
    assert text.index("ROC AUC") < text.index("calibration slope")
    assert "right class" not in text


def test_a_few_centres_are_judged_within_and_said_to_tell_little_of_the_next(centres):
    text, within = verdict(centres), centres.within_groups.summary.loc["roc_auc"]
    assert text.startswith("Within these 2 groups, there is a real and strong signal")
    assert "ROC AUC {:.3f} ({:.3f} to {:.3f})".format(*within) in text
    assert "in “Leeds” and" in text
    assert "is {:.3f} to {:.3f}.".format(*centres.summary.loc["roc_auc", ["low", "high"]]) in text


def test_a_validation_names_a_clear_miscalibration(validation):
    text = verdict(replace(validation, cautions=()))
    assert text.startswith("On these new rows, there is a real")
    assert "but its probabilities need recalibrating." in text
    assert "too low on the whole" in text


def test_a_caution_comes_before_any_praise_wherever_the_verdict_is(binary):
    warning = "Column 'x <b>' gives the outcome away."
    result = replace(binary, cautions=(Caution("leak", warning),))
    page, data = page_of(result), as_plain_data(findings_of(result))
    for text in (verdict(result), repr(result), data["verdict"], page.text):
        assert text.index("Caution") < text.index(warning) < text.index("a real and")
    assert warning in page.text[page.text.index("The analysis used") :]
    assert [(c["kind"], c["text"]) for c in data["cautions"]] == [("leak", warning)]


def test_a_number_that_is_only_shifted_in_a_new_cohort_needs_recalibrating(rng):
    (X, _, y), (new_X, _, new_y) = cohort(80, 0), cohort(80, 1)
    model, errors = EquationRegressor().fit(X, y + rng.normal(size=80)), rng.normal(size=80)
    shifted = validate(model, new_X, new_y + errors + 5)
    assert shifted.summary.high["r2"] < 0
    assert headline(shifted).endswith("than chance, but its predictions need recalibrating.")
    assert "was clearly miscalibrated" in page_of(shifted).text
    assert "no evidence" in headline(validate(model, new_X, errors - new_y))


def test_a_fault_comes_with_the_measure_that_shows_it(validation):
    calibration = validation.calibration.copy()
    assert "Its calibration intercept is" in verdict(validation)
    calibration.loc["intercept"] = 0.0, -0.2, 0.2
    assert "intercept" not in verdict(rejudged(validation, calibration=calibration))


def test_a_clear_lead_in_ranking_over_an_existing_score_is_not_hidden(rare):
    result = with_gap(rare, "age", log_loss=(0.0, -0.5, 0.5), roc_auc=(0.1, 0.05, 0.15))
    assert "better or worse than “age”" in verdict(result)
    assert "It is clearly ahead on ROC AUC" in verdict(result)


def test_a_handled_caution_follows_a_finding_that_stands(binary):
    text = verdict(replace(binary, cautions=(Caution("leak", "It was left out.", handled=True),)))
    assert "mislead" not in text
    assert text.index("a real and") < text.index("It was left out.")


def test_a_centre_that_is_clearly_under_predicted_is_named():
    (X, y, _), (more_X, more_y, _) = cohort(200, 5, intercept=-2.0), cohort(100, 6, intercept=0.5)
    sites = np.repeat(["Leeds", "York"], [200, 100])
    result = evaluate(EquationClassifier(), pd.concat([X, more_X]), np.r_[y, more_y], sites)
    york = result.predictions.query("group == 'York'")
    ratio = (york.label == "event").sum() / york.p_event.sum()
    assert f"{ratio:.2f} times the predicted in “York”" in verdict(result)
    assert headline(result).endswith("Recalibrate it before use in any one group.")


def test_a_good_score_on_a_dozen_rows_is_not_called_strong():
    x = np.linspace(-1, 1, 12)
    result = quickly(EquationRegressor(), x[:, None], x + 0.6 * np.sin(9 * x))
    assert result.summary.low["r2"] < 0 < 0.25 < result.summary.estimate["r2"]
    assert "a real signal of uncertain strength" in headline(result)
    assert headline(result).endswith("Validate the equation on new rows before you rely on it.")


def test_an_exact_law_needs_no_recalibrating(rng):
    X, new_X = rng.normal(size=(60, 2)), rng.normal(0.3, 0.5, size=(60, 2))
    result = validate(EquationRegressor().fit(X, X @ [2, 1]), new_X, new_X @ [2, 1])
    assert result.calibration.low["slope"] > 1
    assert "recalibrating" not in verdict(result)


def test_r2_never_contradicts_the_rmse_that_it_restates(rng):
    X = pd.DataFrame(rng.normal(size=(40, 2)), columns=["a", "old"])
    options = {"model": "equation", "versus": "old", "repeats": 1, "jobs": 1}
    found = run_study(X.assign(y=X.a + rng.normal(size=40) / 2), "y", **options).evaluation
    text = verdict(with_gap(found, "old", rmse=(-0.5, -1.1, 0.1), r2=(0.6, 0.1, 1.1)))
    assert "cannot tell" in text
    assert "ahead on R²" not in text
