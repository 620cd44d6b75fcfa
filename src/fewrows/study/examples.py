"""The example tables of ``fewrows demo`` and of the app."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes

from fewrows.core.errors import InputError
from fewrows.core.files import replacing


class Example(NamedTuple):
    title: str
    file_name: str
    make_table: Callable[[], Any]
    source: str
    options: dict[str, Any]

    def write(self, folder: Path) -> Path:
        """Write the table as CSV, unless it is there already, and return its path."""
        path, content = folder / self.file_name, self.make_table().to_csv(index=False).encode()
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(content)
        elif path.read_bytes() != content:
            raise InputError(f"{path} exists, and is not the demo's table. Choose another --out.")
        return path


def _breast_cancer() -> Any:
    study = load_breast_cancer(as_frame=True)
    return study.data.assign(diagnosis=study.target_names[study.target])


def _diabetes() -> Any:
    study = load_diabetes(as_frame=True, scaled=False)
    names = ["age", "sex", "bmi", "blood_pressure", "cholesterol", "ldl", "hdl"]
    names += ["cholesterol_to_hdl", "log_triglycerides", "glucose"]
    return study.data.set_axis(names, axis=1).assign(progression=study.target)


def _simulated_trial(n_rows: int = 400) -> Any:
    """Return Weibull times to relapse, censored at random between one and six years."""
    rng = np.random.default_rng(0)
    age, stage = rng.normal(62, 10, n_rows).round(), rng.integers(3, size=n_rows)
    marker, treated = rng.lognormal(1, 0.6, n_rows).round(1), rng.random(n_rows) < 0.5
    log_hazard = 0.03 * (age - 62) + 0.6 * stage + 0.9 * (marker > 4) - 0.6 * treated
    relapse = 90 * rng.weibull(1.3, n_rows) * np.exp(-log_hazard / 1.3)
    last_seen = rng.uniform(12, 72, n_rows)
    return pd.DataFrame(
        {
            "age": age,
            "stage": np.array(["I", "II", "III"])[stage],
            "marker": marker,
            "bmi": rng.normal(26, 4, n_rows).round(1),
            "arm": np.where(treated, "treated", "control"),
            "months": np.minimum(relapse, last_seen).round(1),
            "relapsed": np.where(relapse <= last_seen, "yes", "no"),
        }
    )


EXAMPLES = {
    "classes": Example(
        "A diagnosis",
        "breast_cancer.csv",
        _breast_cancer,
        "the Wisconsin diagnostic study (Wolberg, Street and Mangasarian)",
        {"target": "diagnosis", "positive": "malignant"},
    ),
    "number": Example(
        "A measurement",
        "diabetes.csv",
        _diabetes,
        "the progression of diabetes in a year (Efron, Hastie, Johnstone and Tibshirani)",
        {"target": "progression"},
    ),
    "survival": Example(
        "A time to relapse",
        "simulated_trial.csv",
        _simulated_trial,
        "a simulated trial. None of its patients is real",
        {"target": "months", "event": "relapsed", "horizon": 36},
    ),
}
