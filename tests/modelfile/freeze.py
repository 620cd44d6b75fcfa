"""Write the unreleased version's snapshot: its schema, and a file of each estimator.

Run as `python -m tests.modelfile.freeze`. On release, add the printed digest to RELEASED, and
that version is never written again.
"""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from fewrows import run_study
from fewrows.equation.recalibration import recalibrate
from fewrows.modelfile.archive import write_model_file
from fewrows.modelfile.versions import FORMAT_VERSION
from fewrows.table.origin import Origin, set_origin
from tests.blend.test_specialists import intensities, saturating
from tests.blend.test_spectra import scattered
from tests.estimators import ESTIMATORS, fitted, method_of, sample_for
from tests.modelfile.schema import current_schema

RELEASED = {1: "9a6fca181a2e5462", 2: "0e241efbc28fab41"}

# The command line also writes these, with an origin.
RECALIBRATED = {f"{name}_recalibrated": name for name in ESTIMATORS if name.startswith("auto")}


def _competing(n_rows):
    X, signal = intensities(n_rows, 4)
    return X, np.exp(-signal / 4), {"e": np.arange(n_rows) % 3}


# A study's models, on tables that call for the members and terms which plain ones do not.
STUDIES = {
    "study_spectra": (lambda: (*scattered(40), {}), {}),
    "study_intensities": (lambda: (*intensities(60, 6), {}), {"missing": [-1]}),
    "study_law": (lambda: (*saturating(100), {}), {}),
    "study_curves": (lambda: (*saturating(200), {}), {"model": "equation"}),
    "study_competing": (lambda: _competing(90), {"event": "e", "positive": 1}),
    "study_prevalence": (
        lambda: (saturating(150)[0], saturating(150)[1] > 0.3, {}),
        {"prevalence": 0.1, "threshold": 0.2},
    ),
}
TO_FREEZE = [*ESTIMATORS, *RECALIBRATED, *STUDIES]

FROZEN, SCHEMAS = Path(__file__).parent / "frozen", Path(__file__).parent / "schemas"
FROZEN_FILES = sorted(FROZEN.glob("*/*.fewrows"))
FROZEN_NAMES = sorted({path.stem for path in FROZEN_FILES})


def frozen_path(name):
    """Return the newest frozen file of that name."""
    return max(path for path in FROZEN_FILES if path.stem == name)


def digest(version):
    paths = [SCHEMAS / f"v{version}.json", *sorted((FROZEN / f"v{version}").iterdir())]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def _model_and_new_rows(name):
    if name in STUDIES:
        make_table, options = STUDIES[name]
        X, y, more = make_table()
        X = pd.DataFrame(X).add_prefix("x")
        return (
            run_study(X.assign(y=y, **more), "y", evaluate=False, **options).model,
            X[:4] * 1.01,
            {},
        )
    model = fitted(RECALIBRATED.get(name, name))
    if name in RECALIBRATED:
        model = recalibrate(model, *sample_for(model, seed=2)[:2])
        set_origin(model, Origin("outcome", "sample", equation=fitted("equation")))
    X, _, keywords = sample_for(model, n_rows=4, seed=1)
    return model, X, keywords


def freeze(name, folder):
    model, X, keywords = _model_and_new_rows(name)
    expected = {
        "method": method_of(model),
        "X": X.astype(object).where(X.notna(), None).to_dict("list"),
        "keywords": {key: value.tolist() for key, value in keywords.items()},
        "answers": getattr(model, method_of(model))(X, **keywords).tolist(),
        "classes": getattr(model, "classes_", X.index[:0]).tolist(),
    }
    write_model_file(model, folder / f"{name}.fewrows")
    (folder / f"{name}.json").write_text(json.dumps(expected) + "\n", "utf-8", newline="\n")


def main():
    if FORMAT_VERSION in RELEASED:
        raise SystemExit(f"Version {FORMAT_VERSION} is released. Add a step to versions.py first.")
    folder = FROZEN / f"v{FORMAT_VERSION}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name in TO_FREEZE:
        freeze(name, folder)
    schema = json.dumps(current_schema(), indent=1, sort_keys=True)
    (SCHEMAS / f"v{FORMAT_VERSION}.json").write_text(schema + "\n", "utf-8", newline="\n")
    print(f"Version {FORMAT_VERSION} has the digest {digest(FORMAT_VERSION)}")


if __name__ == "__main__":
    main()
