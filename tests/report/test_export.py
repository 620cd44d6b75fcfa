import json

import pytest

from fewrows import EquationClassifier
from fewrows.report.export import as_plain_data
from tests.report.conftest import findings_of, page_of


def exported(evaluation, **given):
    return json.loads(json.dumps(as_plain_data(findings_of(evaluation, **given)), allow_nan=False))


def test_the_released_keys_keep_their_meaning(binary, awkward):
    data, blend = exported(binary), exported(awkward.evaluation)
    assert data["metrics"] == binary.summary.to_dict("index")
    assert data["baselines"]["class_shares"]["metrics"]["roc_auc"]["estimate"] == 0.5
    assert data["importance"][0] == {"column": "x0", **binary.importance.iloc[0]}
    assert data["permutation_test"].keys() == {"p_value", "observed", "shuffled", "scheme"}
    assert data["learning_curve"]["gain"] == binary.learning_curve.gain.to_dict("index")
    assert data["classes"][0] == {"label": "ill", "n_rows": sum(binary.y == 0)}
    released = {"n_rows": 120, "n_groups": None, "n_splits": 3, "n_repeats": 2, "seed": 0}
    assert data["settings"].items() >= {**released, "positive": "ill"}.items()
    assert list(blend["members"]) == list(awkward.model.members_)
    assert blend["learning_curve"] is None


def test_it_holds_the_numbers_that_the_page_shows(rare):
    equation = EquationClassifier().fit(rare._table, rare.outcome.decode(rare.y))
    data, text = exported(rare, equation=equation), page_of(rare).text
    (chosen,) = [row for row in data["thresholds"]["rows"] if row["threshold"] == 0.12]
    found = chosen["sensitivity"]
    assert (
        f"{found['estimate']:.0%} ({100 * found['low']:.0f} to {100 * found['high']:.0f})" in text
    )
    assert found == data["by_class"][1]["sensitivity"]
    assert "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**data["calibration"]["slope"]) in text
    assert f"needs about {data['sample_size']['least_rows']:,} rows" in text
    assert data["brier_0_to_1"]["estimate"] == data["metrics"]["brier"]["estimate"] / 2
    assert {line["level"] for line in data["subgroups"]} == {"female", "male"}
    assert list(data["baselines"])[-2:] == ["without marker", "age"]
    assert data["equation"]["columns"] == list(rare._table)
    median = data["characteristics"]["lines"][0]["cells"][0]["median"]
    assert median == pytest.approx(rare._table.marker.median(), abs=0.02)
    assert data["effects"][0]["curves"]["event"]["mean"] == pytest.approx(
        rare.effects["marker"].curves.clip(0).mean(axis=0)[:, 0]
    )


@pytest.mark.parametrize(
    ("run", "key"),
    [
        ("number", "calibration_curve"),
        ("ordered", "confusion"),
        ("validation", "cohorts"),
        ("centres", "within_groups"),
        ("short", "selection"),
    ],
)
def test_each_kind_of_run_adds_its_own_numbers_as_strict_json(request, run, key):
    assert exported(request.getfixturevalue(run))[key]
