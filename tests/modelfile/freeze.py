"""Add a frozen file for each estimator that has none in the current format.

Run as `python -m tests.modelfile.freeze`. A file that has been released is never written again.
"""

import json
from pathlib import Path

import fewrows
from fewrows.modelfile.container import FORMAT_VERSION
from tests.estimators import ESTIMATORS, fitted, method_of, sample_for

FROZEN = Path(__file__).parent / "frozen"


def frozen_path(name):
    return FROZEN / f"v{FORMAT_VERSION}" / f"{name}.fewrows"


def freeze(name):
    model, path = fitted(name), frozen_path(name)
    X, _, keywords = sample_for(model, n_rows=4, seed=1)
    expected = {
        "method": method_of(model),
        "X": X.astype(object).where(X.notna(), None).to_dict("list"),
        "keywords": {key: value.tolist() for key, value in keywords.items()},
        "answers": getattr(model, method_of(model))(X, **keywords).tolist(),
        "classes": getattr(model, "classes_", X.index[:0]).tolist(),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    fewrows.save(model, path)
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    for name in ESTIMATORS:
        if not frozen_path(name).exists():
            freeze(name)
