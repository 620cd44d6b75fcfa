"""Have the app write the frozen folder of the current format: ``python -m tests.study.freeze``.

Run it only before that format is released.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from fewrows.study import folder
from tests.app.in_process import admitted, client_of, fill, study_of, upload
from tests.study.test_frozen_folders import FROZEN

ANSWERS = {"id": "id", "missing": "999", "threshold": "0.2", "model": "equation", "repeats": "1"}


def freeze():
    table = (FROZEN / "no_plan" / "data" / "patients.csv").read_bytes()
    frozen = FROZEN / f"v{folder.PLAN_FORMAT}"
    with TemporaryDirectory() as root:
        client = admitted(client_of(Path(root)))
        page = fill(client, upload(client, table, "patients.csv"), target="ill")
        study = study_of(fill(client, page, **ANSWERS, run=""))
        page = upload(client, table, verb="predict", of=study)
        predicted = study_of(fill(client, page, explain="no", run=""))
        shutil.rmtree(frozen, ignore_errors=True)
        shutil.copytree(Path(root, study), frozen, ignore=shutil.ignore_patterns("*.html"))
        shutil.copyfile(Path(root, predicted, folder.PREDICTIONS), frozen / "expected.csv")


if __name__ == "__main__":
    freeze()
