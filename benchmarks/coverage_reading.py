"""The cheap part of the coverage benchmark: every interval and test that a stored draw gives."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.coverage_cells import Cell
from benchmarks.coverage_draws import outcome_for, subgroup_of
from benchmarks.coverage_truth import THRESHOLD
from fewrows.evaluation.folds import FoldPlan
from fewrows.evaluation.importance import ShuffleLosses, join_importance
from fewrows.evaluation.procedure import PROBE_ROWS
from fewrows.evaluation.scoring import Scores, instability
from fewrows.evaluation.signal import signal_test
from fewrows.evaluation.subgroups import score_subgroups
from fewrows.report.thresholds import call_rates

PUBLISHED = "scores, by the rows' variance alone"


class Line(NamedTuple):
    family: str
    metric: str
    estimate: float
    low: float
    high: float
    truth: float


class Reading:
    """A stored draw, put together as `fewrows.evaluate` and `fewrows.validate` would."""

    def __init__(self, cell: Cell, draw: dict[str, Any]) -> None:
        self.cell, self.draw, self.truth = cell, draw, pd.Series(draw["model"]["truth"])
        self.X, y, groups = draw["table"]
        outcome = outcome_for(cell, y)
        plan = FoldPlan(outcome, outcome.encode(y), groups, draw["folds"])
        self.plan = self._with_instability(plan, "model")
        self.held_out = self._held_out("model")
        _, y, groups = draw["new_table"]
        unsplit = np.zeros((1, len(y)), np.int64)
        self.new_plan = FoldPlan(outcome, outcome.encode(y), groups, unsplit, is_fixed=True)

    def p_values(self) -> dict[str, float]:
        return {
            "study": signal_test(self.held_out, self.plan, self.X).p_value,
            "validation": signal_test(self.draw["model"]["new"][None], self.new_plan).p_value,
        }

    def some(self, family: str, names: list[str]) -> Iterator[Line]:
        """Return only these of the model's own scores or measures of calibration."""
        known = {**self.plan.outcome.metrics, **self.plan.outcome.calibration}
        metrics = {name: known[name] for name in names if name in known}
        return _lines(family, Scores.of(self.held_out, self.plan, metrics).summary(), self.truth)

    def main_lines(self) -> Iterator[Line]:
        plan, draw = self.plan, self.draw
        ours = Scores.of(self.held_out, plan)
        yield from _lines("scores", ours.summary(), self.truth)
        for name, score in ours.by_name.items():
            half = 1.96 * np.sqrt(ours.sampling.variance(score.influence))
            ends = score.estimate - half, score.estimate + half
            yield Line(PUBLISHED, name, score.estimate, *ends, self.truth[name])
        guess = plan.outcome.null_prediction
        null = plan.gather([np.tile(guess(plan.y, a), (len(b), 1)) for a, b in plan.splits()])
        gain = ours.minus(Scores.of(null, plan))
        gain = gain[[ours.metrics[name].chance is None for name in gain.index]]  # Else as above.
        yield from _lines("gain over guessing", gain, self.truth - pd.Series(draw["null_truth"]))
        if "rival" in draw:
            rival = ours.against(
                Scores.of(self._held_out("rival"), self._with_instability(plan, "rival"))
            )
            truth = pd.Series(draw["rival"]["truth"])
            yield from _lines("a rival's scores", rival.summary, truth)
            yield from _lines("gain over a rival", rival.difference, self.truth - truth)
        new = Scores.of(draw["model"]["new"][None], self.new_plan)
        yield from _lines("validation: scores", new.summary(), self.truth)

    def further_lines(self) -> Iterator[Line]:
        designs = (
            ("", self.held_out, self.plan),
            ("validation: ", self.draw["model"]["new"][None], self.new_plan),
        )
        for prefix, held_out, plan in designs:
            calibration = Scores.of(held_out, plan, plan.outcome.calibration)
            if self._asks_the_true_question(plan, held_out):
                yield from _lines(f"{prefix}calibration", calibration.summary(), self.truth)
            if "sensitivity" in self.truth:
                risks = plan.outcome.risks(plan.y, held_out)
                asked = next(
                    r for r in risks if self.cell.outcome != "ordered" or r.label[0] == "2"
                )
                called = 1.0 * (asked.risk >= THRESHOLD[self.cell.outcome])
                rates = call_rates(asked.happened, called, asked.weights, calibration.sampling)
                for name, rate in rates.items():
                    if rate and name in self.truth:
                        yield Line(f"{prefix}thresholds", name, *astuple(rate), self.truth[name])
        third = {"x6": {"high": np.flatnonzero(subgroup_of(self.X))}}
        subgroup = score_subgroups(self.held_out, self.plan, third).set_index("metric")
        if self.cell.outcome == "ordered":
            subgroup = subgroup[~subgroup.index.isin(self.plan.outcome.calibration)]
        yield from _lines("a subgroup", subgroup, self.truth)
        losses = [ShuffleLosses(**fold) for fold in self.draw["shuffle_losses"]]
        importance = join_importance(losses, self.plan).sort_index().set_axis(["signal", "noise"])
        truth = pd.Series(self.draw["true_importance"], importance.index)
        yield from _lines("importance", importance, truth)

    def _asks_the_true_question(self, plan: FoldPlan, held_out: np.ndarray) -> bool:
        """Ordered classes are calibrated at the table's most even cut, and the truth at one cut."""
        is_ordered = self.cell.outcome == "ordered"
        return not is_ordered or plan.outcome.risks(plan.y, held_out)[0].label == "2 or above"

    def _with_instability(self, plan: FoldPlan, whose: str) -> FoldPlan:
        n_estimates = 1 if self.cell.outcome in ("number", "time") else -1
        probed = self.draw[whose]["by_fold"][:, :PROBE_ROWS, :n_estimates]
        return replace(plan, instability=instability(probed, plan))

    def _held_out(self, whose: str) -> np.ndarray:
        by_fold = zip(self.draw[whose]["by_fold"], self.plan.splits(), strict=True)
        return self.plan.gather([predictions[test] for predictions, (_, test) in by_fold])


def _lines(family: str, summary: pd.DataFrame, truth: pd.Series) -> Iterator[Line]:
    for name, *interval in zip(
        summary.index, summary.estimate, summary.low, summary.high, strict=True
    ):
        if np.isfinite([truth.get(name, np.nan), *interval]).all():
            yield Line(family, name, *interval, truth[name])
