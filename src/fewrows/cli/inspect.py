"""``fewrows inspect``: how a table is read, or what a model file holds."""

from pathlib import Path

from fewrows.cli.console import Terminal, printable, show
from fewrows.core.description import describe_model
from fewrows.core.wording import counted, quoted
from fewrows.modelfile.archive import ModelFile, read_model_file
from fewrows.modelfile.container import is_model_file
from fewrows.study.plan import Reading
from fewrows.table.columns.description import ColumnSummary, describe
from fewrows.table.encoder import TableEncoder
from fewrows.table.files.options import ReadOptions
from fewrows.table.inspection import inspect_table
from fewrows.table.origin import origin_of

_MAX_NAME_WIDTH = 40
_ORIGIN_TITLES = {
    "target": "Target",
    "positive": "Positive class",
    "threshold": "Threshold",
    "prevalence": "Prevalence",
    "event_column": "Event column",
    "event_code": "Event code",
    "horizon": "Horizon",
    "id_column": "ID column",
    "equation": "Saved with it",
}


def inspect(plan: Reading, file: str) -> None:
    if is_model_file(Path(file)):
        _show_model(read_model_file(Path(file)))
        return
    with Terminal().reading(file):
        table = inspect_table(file, plan.settings(ReadOptions))
    show(f"{table.format}: {counted(table.n_rows, 'row')}, {counted(len(table.columns), 'column')}")
    _show_columns(table.columns)
    for text in table.notes:
        show(f"Note: {text}")


def _show_model(file: ModelFile) -> None:
    model, origin, about = file.model, origin_of(file.model), describe_model(file.model)
    show(f"{model!r}, saved by fewrows {file.written_by} in format {file.format_version}")
    for name, title in _ORIGIN_TITLES.items():
        if (value := getattr(origin, name)) not in (None, ""):
            show(f"{title}: {quoted(value) if isinstance(value, str) else value}")
    if hasattr(model, "classes_"):
        show(f"Classes: {', '.join(quoted(str(label)) for label in model.classes_)}")
    if about.members:
        weights = (f"{name} {weight:.2f}" for name, weight in model.member_weights_.items())
        show(f"Members and weights: {', '.join(weights)}")
    if about.holds_rows:
        show("This file holds training rows, so sharing it shares that data.")
    elif about.reads_tables and model.encoder_.model_.fingerprints:
        show("This file holds a hash of each training row, so share it only as you would the data.")
    encoder = model.encoder_ if about.reads_tables else model
    if isinstance(encoder, TableEncoder):
        _show_columns(describe(encoder.model_.schema))
    else:
        names = ", ".join(map(quoted, getattr(model, "feature_names_in_", ()))) or "without names"
        show(f"{counted(model.n_features_in_, 'numeric column')}: {names}")


def _show_columns(columns: list[ColumnSummary]) -> None:
    rows = [("column", "kind", "missing", "values")]
    for column in columns:
        values = column.contents if column.left_out is None else f"not used: {column.left_out}"
        if column.title != column.name:
            values = f"{values}  [{printable(column.title)}]"
        rows.append((printable(column.name), column.kind, f"{column.missing:,}", values))
    width = min(max(len(row[0]) for row in rows), _MAX_NAME_WIDTH)
    print()
    for name, kind, missing, values in rows:
        print(f"{name:<{width}}  {kind:<10}  {missing:>7}  {values}")
    print()
