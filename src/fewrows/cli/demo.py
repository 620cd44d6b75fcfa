"""``fewrows demo``: the main job on a real table that scikit-learn ships."""

from pathlib import Path

from sklearn.datasets import load_breast_cancer

from fewrows.cli.console import note
from fewrows.cli.fit import run_fit
from fewrows.cli.request import FitRequest
from fewrows.errors import InputError
from fewrows.evaluation.crew import Crew
from fewrows.files import replacing
from fewrows.table.training import Roles


def run_demo(out: Path, crew: Crew) -> None:
    study = load_breast_cancer(as_frame=True)
    table = study.data.assign(diagnosis=study.target_names[study.target])
    path, content = out / "breast_cancer.csv", table.to_csv(index=False).encode()
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{path} exists, and is not the demo's table. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)
    request = FitRequest(
        table=str(path), roles=Roles(target="diagnosis"), positive="malignant", out=out
    )
    note(f"Wrote {path}: the Wisconsin diagnostic study (Wolberg, Street and Mangasarian).")
    note(f"Running: {request.command()}")
    run_fit(request, crew)
