"""The costly part of the coverage benchmark: each draw's fits and true scores, kept on disk."""

import pickle
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.coverage_cells import HORIZON, Cell
from benchmarks.coverage_truth import row_losses, true_scores
from fewrows import (
    AutoClassifier,
    AutoRegressor,
    AutoSurvival,
    EquationClassifier,
    EquationRegressor,
    EquationSurvival,
)
from fewrows.evaluation.folds import plan_folds
from fewrows.evaluation.importance import measure_importance
from fewrows.evaluation.training import Trainer, quietly
from fewrows.outcomes.choice import outcome_of

SHUFFLED = np.array([0, 7])  # A column with signal, and one without.
_MODELS = {
    "number": {"equation": EquationRegressor, "blend": AutoRegressor},
    "classes": {"equation": EquationClassifier, "blend": AutoClassifier},
    "ordered": {"equation": EquationClassifier, "blend": AutoClassifier},
    "time": {"equation": EquationSurvival, "blend": AutoSurvival},
}


def subgroup_of(X: np.ndarray) -> np.ndarray:
    """Mark about a third of the rows, by a column that has no bearing on the outcome."""
    return X[:, 6] > 0.43


def outcome_for(cell: Cell, y: Any) -> Any:
    horizon = HORIZON if cell.outcome == "time" else None
    return outcome_of(_model(cell, "equation"), y, horizon=horizon)


def stored_draw(store: Path, model: str, cell: Cell, seed: int) -> dict[str, Any]:
    path = store / model / f"{cell.key}-{seed}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with threadpool_limits(1), quietly():
            path.with_suffix(".part").write_bytes(pickle.dumps(_draw(model, cell, seed)))
        path.with_suffix(".part").rename(path)
    return pickle.loads(path.read_bytes())


def _model(cell: Cell, kind: str) -> Any:
    return _MODELS[cell.outcome][kind](
        **{"order": [0, 1, 2, 3]} if cell.outcome == "ordered" else {}
    )


def _draw(kind: str, cell: Cell, seed: int) -> dict[str, Any]:
    """Cross-validate, fit on the whole table, and try that model on a new table and on fresh rows.

    Even seeds have three repeats, and odd ones have one. The blend's rival is the equation. The
    equation's, in odd seeds only, is the equation without the first column.
    """
    rng = np.random.default_rng([seed, zlib.crc32(cell.key.encode())])
    (X, y, groups), new_table = cell.draw_table(rng), cell.draw_table(rng)
    X_fresh, y_fresh = cell.draw_fresh(rng)
    outcome, everyone = outcome_for(cell, y), np.arange(len(X))
    plan = plan_folds(outcome, outcome.encode(y), groups, 5, 1 if seed % 2 else 3, seed)
    draw: dict[str, Any] = {"table": (X, y, groups), "new_table": new_table, "folds": plan.folds}
    contenders = {"model": (kind, 0)}
    if kind == "blend" or seed % 2:
        contenders["rival"] = "equation", int(kind == "equation")
    for name, (its_kind, first) in contenders.items():
        trainer = Trainer(_model(cell, its_kind), X[:, first:], plan, seed)
        models, delivered = [trainer.fit(rows) for rows, _ in plan.splits()], trainer.fit(everyone)
        fresh = outcome.predict(delivered, X_fresh[:, first:])
        draw[name] = {
            "by_fold": np.array([outcome.predict(model, X[:, first:]) for model in models]),
            "new": outcome.predict(delivered, new_table[0][:, first:]),
            "truth": true_scores(cell, y_fresh, fresh),
        }
        if name == "model":
            guess = np.tile(outcome.null_prediction(plan.y, everyone), (len(X_fresh), 1))
            draw["null_truth"] = true_scores(cell, y_fresh, guess)
            draw["shuffle_losses"] = [
                vars(measure_importance(model, X, plan, test, SHUFFLED, seed))
                for model, (_, test) in zip(models[: plan.n_folds], plan.splits(), strict=False)
            ]
            draw["true_importance"] = []
            for column in SHUFFLED:
                mixed = X_fresh.copy()
                mixed[:, column] = np.roll(mixed[:, column], 1)
                losses = row_losses(cell, y_fresh, outcome.predict(delivered, mixed))
                draw["true_importance"].append(np.mean(losses - row_losses(cell, y_fresh, fresh)))
    return draw
