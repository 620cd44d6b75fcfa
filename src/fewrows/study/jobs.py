"""Any plan, carried out from files to files."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fewrows.modelfile.archive import load
from fewrows.study import folder
from fewrows.study.cores import n_processes, workers_starting
from fewrows.study.examples import EXAMPLES
from fewrows.study.observer import Observer
from fewrows.study.options import BasePlan
from fewrows.study.plan import Plan, PredictionPlan, RiskPlan, ValidationPlan
from fewrows.study.prediction import Predictor
from fewrows.study.run import carry_out
from fewrows.study.run_risk import carry_out_risk_validation
from fewrows.study.run_validation import carry_out_validation
from fewrows.table.writing import write_table

_REHEARSAL_ROWS = 60


def run_into(
    out: Path, plan: BasePlan, table: str, model_file: str, observer: Observer
) -> Callable[[], object]:
    """Write a plan's results to a folder. Only some plans need the model file.

    Return what adds the manuscript and its figures, which the verdict need not wait for.
    """
    if isinstance(plan, PredictionPlan):
        with observer.step("Predicting"):
            blocks = list(Predictor(load(model_file)).predict(table, plan, observer))
        write = partial(write_table, blocks=blocks)
        files: folder.Files = {
            folder.PREDICTIONS: write,
            folder.WORKBOOK: partial(write, as_workbook=True),
            folder.PLAN: partial(folder.write_plan, plan, Path(table).name),
        }
    elif isinstance(plan, ValidationPlan):
        predictor = Predictor(load(model_file))
        files = carry_out_validation(plan, predictor, table, observer, model_file).files
    elif isinstance(plan, RiskPlan):
        files = carry_out_risk_validation(plan, table, observer).files
    elif isinstance(plan, Plan):
        with workers_starting(n_processes(plan)):
            files = carry_out(plan, table, observer).files
    for_paper = (folder.MANUSCRIPT, folder.FIGURES)
    later = {name: files.pop(name) for name in list(files) if name.startswith(for_paper)}
    with observer.step("Writing the results"):
        folder.write_folder(out, plan.verb, files, [Path(table)])
    return partial(folder.write_files, out, later)


def rehearsals() -> Iterator[Callable[[], None]]:
    """Yield tiny studies, after which a process and its workers have imported and compiled all."""
    return (partial(_rehearse, name) for name in EXAMPLES)


def _rehearse(name: str) -> None:
    example = EXAMPLES[name]
    plan = replace(Plan(**example.options), repeats=1, xlsx=True, horizon=None)
    with TemporaryDirectory() as out:
        table = Path(out, example.file_name)
        rows = example.make_table().sample(_REHEARSAL_ROWS, random_state=0)
        rows.iloc[:, -5:].to_csv(table, index=False)
        run_into(Path(out), plan, str(table), "", Observer())
