"""What each command calls in ``study``, and what it prints."""

import io
import sys
from contextlib import nullcontext
from pathlib import Path

from fewrows.cli.console import Terminal, note, show, show_next, show_paragraphs
from fewrows.core.description import describe_model
from fewrows.core.errors import InputError
from fewrows.core.files import NOTHING_CHANGED, replacing
from fewrows.modelfile.archive import load
from fewrows.study import folder
from fewrows.study.plan import Plan, PredictionPlan, Reading, RiskPlan, ValidationPlan
from fewrows.study.prediction import Predictor
from fewrows.study.study import Study
from fewrows.table.writing import write_csv, write_table


def fit(plan: Plan, table: str, out: Path) -> None:
    from fewrows.study.run import carry_out

    folder.check_folder(out, plan.verb, folder.NAMES, _tables(plan, table))
    study = carry_out(plan, table, Terminal())
    _deliver(study, out)
    held = "the" if describe_model(study.model).holds_rows else "hashes of the"
    show(
        f"{folder.MODEL} holds {held} training rows, so sharing it shares your data. "
        "The equation and the calculator hold none. The report plots rows, and quotes odd cells."
    )
    show_next("fewrows", "predict", str(out / folder.MODEL), "NEW_TABLE")


def validate(plan: ValidationPlan, model: Path, table: str, out: Path) -> None:
    from fewrows.study.run_validation import carry_out_validation

    names = [folder.REPORT, folder.PREDICTIONS, folder.WORKBOOK, folder.EVALUATION]
    names += [folder.MODEL, folder.EQUATION] if plan.recalibrate else []
    folder.check_folder(out, plan.verb, names, [model, *_tables(plan, table)])
    _deliver(carry_out_validation(plan, Predictor(load(model)), table, Terminal(), str(model)), out)


def validate_risk(plan: RiskPlan, table: str, out: Path) -> None:
    from fewrows.study.run_risk import carry_out_risk_validation

    folder.check_folder(out, plan.verb, folder.NAMES, _tables(plan, table))
    _deliver(carry_out_risk_validation(plan, table, Terminal()), out)


def demo(name: str, out: Path) -> None:
    from fewrows.study.examples import EXAMPLES

    example = EXAMPLES[name]
    plan, table = Plan(**example.options), str(example.write(out))
    note(f"Wrote {table}: {example.source}.")
    note(f"Running: {plan.command(table)}")
    try:
        fit(plan, table, out)
    except OSError as error:
        # The example's table was written, so it is untrue that nothing changed.
        notes = getattr(error, "__notes__", [])
        error.__notes__ = [text for text in notes if text != NOTHING_CHANGED]
        raise


def predict(plan: PredictionPlan, model: Path, table: str, out: Path | None) -> None:
    out = None if str(out) == "-" else out
    if out and out.suffix.lower() in (".xls", ".xlsm", ".ods", ".parquet"):
        raise InputError(f"Give --out a name like {out.stem}.csv or {out.stem}.xlsx.")
    if out:
        folder.check_file(out, [model, *_tables(plan, table)])
    terminal = Terminal()
    blocks = Predictor(load(model)).predict(table, plan, terminal)
    on_screen = out is None and sys.stdout.isatty()  # A bar would then be drawn among the rows.
    with nullcontext() if on_screen else terminal.reading(table, "Predicting"):
        if out is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            write_csv(sys.stdout, blocks)
        else:
            with replacing(out) as draft:
                write_table(draft, blocks, as_workbook=out.suffix.lower() == ".xlsx")


def _tables(plan: Reading, table: str) -> list[Path]:
    return [Path("/dev/stdin" if name == "-" else name) for name in (table, plan.join) if name]


def _deliver(study: Study, out: Path) -> None:
    terminal = Terminal()
    with terminal.step("Writing the report"):
        set_aside = folder.write_folder(out, study.verb, study.files, study.inputs)
    terminal.notes(set_aside)
    show(study.headline)
    show()
    show_paragraphs(study.paragraphs)
    for remark in study.evaluation.notes if study.evaluation else ():
        show(remark)
    show()
    written = dict.fromkeys(name.partition("/")[0] for name in study.files)
    show(f"Wrote to {out}: {', '.join(written)}.")
