"""``fewrows predict``: a model file and new rows to CSV."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewrows.cli.console import note
from fewrows.errors import InputError
from fewrows.files import refuse_to_overwrite, replacing
from fewrows.modelfile.archive import ModelFile, read_model_file
from fewrows.numerics.arrays import Floats, Ints
from fewrows.numerics.description import describe_model
from fewrows.table.columns.schema import Schema
from fewrows.table.files.options import ReadOptions
from fewrows.table.labels import find_label
from fewrows.table.names import numbered
from fewrows.table.new_rows import Chunk, NewRows, numeric_schema, open_new_rows
from fewrows.table.wording import counted, quoted
from fewrows.table.writing import Block, write_csv, write_table


@dataclass(frozen=True)
class Cut:
    """Of two classes, predict ``positive`` where its probability is ``threshold`` or more."""

    positive: int
    threshold: float

    def __call__(self, proba: Floats) -> Ints:
        return np.where(proba[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)


def run_predict(
    model_path: Path,
    table: str,
    out: Path | None,
    reading: ReadOptions,
    threshold: float | None,
    positive: str | None,
    id_column: str | None,
) -> None:
    out = None if str(out) == "-" else out
    if out and out.suffix.lower() in (".xls", ".xlsm", ".ods", ".parquet"):
        raise InputError(f"Give --out a name like {out.stem}.csv or {out.stem}.xlsx.")
    inputs = [model_path, Path("/dev/stdin" if table == "-" else table)]
    refuse_to_overwrite(inputs, [out] if out else [])
    file = read_model_file(model_path)
    schema = _schema(file.model)
    cut = _cut(file, threshold, positive)
    saved_id = None if file.origin is None else file.origin.id_column
    with open_new_rows(table, schema, reading, id_column or saved_id) as rows:
        if id_column and rows.id_column is None:
            raise InputError(f"The table has no column {quoted(id_column)}, which --id names.")
        tally: Counter[bool] = Counter()
        _write(_blocks(file.model, rows, cut, tally), out)
    for text in rows.notes:
        note(f"Note: {text}")
    if tally[True]:
        warned = f"{tally[True]:,} of {counted(tally.total(), 'row')}"
        note(f"Note: see the warnings column for {warned}.")


def _blocks(model: Any, rows: NewRows, cut: Cut | None, tally: Counter[bool]) -> Iterator[Block]:
    """Yield the output, and count in ``tally`` the rows with and without warnings."""
    for chunk in rows:
        proba = model.predict_proba(_input_for(model, chunk))
        labels = model.classes_[proba.argmax(axis=1) if cut is None else cut(proba)]
        columns = {
            f"p_{label}": p.tolist() for label, p in zip(model.classes_, proba.T, strict=True)
        }
        columns = {"prediction": labels.tolist(), **columns, "warnings": chunk.warnings}
        if rows.id_column is not None:
            columns = {numbered([*columns, rows.id_column])[-1]: chunk.ids, **columns}
        tally.update(map(bool, chunk.warnings))
        yield columns


def _schema(model: Any) -> Schema:
    if describe_model(model).reads_tables:
        return model.encoder_.model_.schema
    if not hasattr(model, "predict_proba") or hasattr(model, "tasks_"):
        raise InputError(
            f"This file holds a {type(model).__name__}, which the command line cannot apply. "
            "Open it in Python with fewrows.load."
        )
    return numeric_schema(getattr(model, "feature_names_in_", None), model.n_features_in_)


def _input_for(model: Any, chunk: Chunk) -> Any:
    incomplete = np.isnan(chunk.features.values).any(axis=1)
    if incomplete.any() and not model.__sklearn_tags__().input_tags.allow_nan:
        raise InputError(
            f"Row {chunk.lines[incomplete][0]} has a cell that is not a number, which a "
            f"{type(model).__name__} cannot take. Fill it in, or fit an AutoClassifier."
        )
    if describe_model(model).reads_tables:
        return chunk.features
    return chunk.features.frame() if hasattr(model, "feature_names_in_") else chunk.features.values


def _cut(file: ModelFile, threshold: float | None, positive: str | None) -> Cut | None:
    if threshold is None:
        if positive is not None:
            raise InputError("--positive changes nothing here without --threshold.")
        return None
    classes = file.model.classes_
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold is a probability, from 0 to 1, not {threshold:g}.")
    if len(classes) != 2:
        raise InputError(f"--threshold is for two classes, and this model has {len(classes)}.")
    if positive is None and file.origin is not None:
        positive = file.origin.positive
    index = 1 if positive is None else find_label(positive, classes, "--positive")
    label = quoted(str(classes[index]))
    note(f"Predicting {label} wherever its probability is {threshold:g} or more.")
    return Cut(index, threshold)


def _write(blocks: Iterator[Block], out: Path | None) -> None:
    if out is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_csv(sys.stdout, blocks)
    else:
        with replacing(out) as draft:
            write_table(draft, blocks, as_workbook=out.suffix.lower() == ".xlsx")
