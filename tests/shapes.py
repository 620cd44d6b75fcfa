"""Pure noise in the shapes that flatter a score, and honest tables that look a little like them."""

import numpy as np
import pandas as pd

from fewrows.outcomes.choice import outcome_of
from fewrows.study.checked_table import check_table
from fewrows.study.kinds import KINDS
from fewrows.table.files.options import ReadOptions
from fewrows.table.training import Roles, read_training_table

OUTCOMES = {
    "classes": {"target": "y"},
    "ordered": {"target": "y", "order": ["low", "mid", "high"]},
    "number": {"target": "y"},
    "time": {"target": "y", "event": "e"},
}


def checked(source, **roles):
    """Return a study's table and rows after its checks, with nothing fitted."""
    table = read_training_table(source, Roles(**roles), ReadOptions())
    equation = KINDS[table.outcome].estimator("equation", order=table.order)
    return check_table(table, outcome_of(equation, table.y), roles.get("categorical", ()))


def outcomes(kind, risk, rng):
    """Return outcomes that rise with ``risk``, a standard normal."""
    if kind == "time":
        event, exit = 30 * np.exp(-risk), rng.uniform(10, 90, len(risk))
        return pd.DataFrame({"y": np.minimum(event, exit).round(1), "e": 1 * (event < exit)})
    grades = np.array(["low", "mid", "high"])[np.digitize(risk, [-0.4, 0.4])]
    y = {"classes": np.where(risk > 0, "ja", "nein"), "ordered": grades, "number": risk.round(3)}
    return pd.DataFrame({"y": y[kind]})


def measurements(rng, n_rows, n_columns=5):
    return pd.DataFrame(rng.normal(50, 10, (n_rows, n_columns)).round(1)).add_prefix("x")


def words(rng, count):
    return np.array(["".join(rng.choice(list("bdgklmnrstaeiou"), 7)) for _ in range(count)])


def repeated(shape, kind, rng, n_subjects=30):
    """Return a table whose outcome is each subject's own noise, and each row's subject."""
    sizes = rng.integers(1, 6, n_subjects) if "uneven" in shape else np.full(n_subjects, 3)
    who = np.repeat(np.arange(n_subjects), sizes)
    fresh, own = measurements(rng, len(who), 12), measurements(rng, n_subjects, 12)
    own = own.iloc[who].reset_index(drop=True)
    X = fresh.iloc[:, :3].copy()
    match shape:
        case "names" | "uneven names":
            X["wer"] = words(rng, n_subjects)[who]
        case "numbers" | "uneven numbers":
            X["potilas"] = who + 101
        case "stems":
            X["próbka"] = [f"K{s:02d}-{'abc'[row % 3]}" for row, s in enumerate(who)]
        case "replicates" | "uneven replicates":
            X = own + (fresh - 50) / 8
        case "replicates in order":
            X = own.iloc[:, :4] + (fresh.iloc[:, :4] - 50) / 2
        case "visits" | "uneven visits":
            X = pd.concat([own.iloc[:, :3], fresh.iloc[:, 3:7]], axis=1)
        case "imputations":
            gaps = (rng.random((n_subjects, 4)) < 0.2)[who]
            X = (own.iloc[:, :4].mask(gaps, fresh.iloc[:, :4]) // 8).assign(
                version=np.arange(len(who)) % 3
            )
        case "copies":
            X = own.iloc[:, :4]
    y = outcomes(kind, rng.normal(size=n_subjects), rng).iloc[who].reset_index(drop=True)
    order = rng.permutation(len(who))
    if shape == "imputations":
        order = np.argsort(X["version"].to_numpy(), kind="stable")
    elif shape in ("replicates in order", "uneven numbers"):
        order = np.arange(len(who))
    return pd.concat([X, y], axis=1).iloc[order].reset_index(drop=True), who[order]


REPEATED = [
    *("names", "uneven names", "numbers", "uneven numbers", "stems", "replicates"),
    *("uneven replicates", "replicates in order", "visits", "uneven visits", "imputations"),
    "copies",
]


def honest(shape, kind, rng, n_rows=120):
    """Return independent rows, whose outcome depends on a column that repeats."""
    X, level = measurements(rng, n_rows, 3), np.arange(n_rows) * 20 // n_rows
    effect = (level - 9.5) / 6
    match shape:
        case "dose":
            X["dose"] = level + 1
        case "dose with a unit":
            X["dose"] = [f"{5 * step} mg" for step in level]
        case "week":
            X["when"] = [f"week {step}" for step in level]
        case "age":
            X["age"] = rng.integers(30, 70, n_rows)
            effect = (X["age"].to_numpy() - 50) / 12
        case "pressure":
            high, low = rng.integers(110, 140, n_rows), rng.integers(65, 90, n_rows)
            X["bp"], effect = [f"{a}/{b}" for a, b in zip(high, low, strict=True)], (high - 125) / 9
        case "diagnosis":
            level = rng.integers(14, size=n_rows)
            X["dx"], effect = words(rng, 14)[level], rng.normal(size=14)[level]
        case "sorted by outcome":
            effect = np.sort(rng.normal(size=n_rows)) * 9
            X += effect[:, None].round(1)
    risk = effect + 0.7 * rng.normal(size=n_rows)
    return pd.concat([X, outcomes(kind, risk / risk.std(), rng)], axis=1)


HONEST = ["dose", "dose with a unit", "week", "age", "pressure", "diagnosis", "sorted by outcome"]


def followed(shape, rng, n_rows=150):
    """Return times, with a column "z" of hindsight or an honest one. Follow-up ends on one day."""
    X, entry = measurements(rng, n_rows, 3), rng.integers(0, 900, n_rows)
    risk = 2 * rng.normal(size=n_rows) * (shape == "a strong marker")
    event, exit = rng.exponential(700 * np.exp(-risk)), 1000 - entry
    days = np.ceil(np.minimum(event, exit))
    X["entry"] = pd.Timestamp("2019-01-01") + pd.to_timedelta(entry, "D")
    match shape:
        case "exit date":
            X["z"] = X["entry"] + pd.to_timedelta(days, "D")
        case "date of death":
            X["z"] = (X["entry"] + pd.to_timedelta(days, "D")).where(event < exit)
        case "earlier endpoint" | "earlier endpoint in days":
            X["z"] = np.minimum(days, np.ceil(rng.exponential(900, n_rows)))
            X["z"] = (X["z"] / 30).round(1) if shape == "earlier endpoint" else X["z"]
        case "visits attended":
            X["z"] = rng.poisson(days / 50)
        case "bands of the time":
            X["z"] = np.array(list("qawzm"))[np.digitize(days, [100, 200, 400, 600])]
        case "age at exit":
            X["z"] = (X["x0"] + days / 365).round(2)
        case "a strong marker":
            X["z"] = risk.round(2)
        case "year of entry":
            X["z"] = X["entry"].dt.year + X["entry"].dt.month / 12
        case "date of birth":
            X["z"] = X["entry"] - pd.to_timedelta(rng.integers(9000, 30000, n_rows), "D")
    return X.assign(y=(days / 30).round(1), e=1 * (event < exit))


HINDSIGHT = [
    *("exit date", "date of death", "earlier endpoint", "earlier endpoint in days"),
    *("visits attended", "age at exit", "bands of the time"),
]
FORESIGHT = ["a strong marker", "year of entry", "date of birth"]
