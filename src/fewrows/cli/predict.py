"""``fewrows predict``: a model file and new rows to CSV or a workbook."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import fewrows
from fewrows.cli.console import note, note_all, working_on
from fewrows.cli.requests import PredictRequest
from fewrows.cli.saved import SavedModel
from fewrows.core.errors import InputError
from fewrows.core.files import refuse_to_overwrite, replacing
from fewrows.core.wording import counted, quoted
from fewrows.outcomes.choice import outcome_of
from fewrows.table.new_rows import Chunk, NewRows, open_new_rows
from fewrows.table.writing import Block, with_ids, write_csv, write_table


def run_predict(request: PredictRequest) -> None:
    out = None if str(request.out) == "-" else request.out
    if out and out.suffix.lower() in (".xls", ".xlsm", ".ods", ".parquet"):
        raise InputError(f"Give --out a name like {out.stem}.csv or {out.stem}.xlsx.")
    inputs = [request.model, Path("/dev/stdin" if request.table == "-" else request.table)]
    refuse_to_overwrite(inputs, [out] if out else [])
    saved = SavedModel(request.model)
    predictor = _Predictor(saved, request)
    options, id_column = saved.read_options(request), request.id or saved.origin.id_column
    on_screen = out is None and sys.stdout.isatty()  # A bar would then be drawn among the rows.
    with (
        nullcontext() if on_screen else working_on(request.table, "Predicting"),
        open_new_rows(request.table, saved.schema, options, id_column) as rows,
    ):
        if request.id and rows.id_column is None:
            raise InputError(f"The table has no column {quoted(request.id)}, which --id names.")
        _write(predictor.blocks(rows), out)
    note_all(rows.notes)
    if predictor.n_warned:
        warned = f"{predictor.n_warned:,} of {counted(predictor.n_rows, 'row')}"
        note(f"Note: see the warnings column for {warned}.")


class _Predictor:
    """Makes the output, with what was chosen at ``fit`` wherever the request is silent."""

    def __init__(self, saved: SavedModel, request: PredictRequest) -> None:
        if request.positive is not None and request.threshold is None and not request.explain:
            raise InputError("--positive changes nothing here without --threshold or --explain.")
        origin = saved.origin
        self._saved, self._explain = saved, request.explain
        self._positive = saved.label(request.positive or origin.positive)
        self._horizons = request.horizon or ([] if origin.horizon is None else [origin.horizon])
        positive, threshold = self._positive, request.threshold
        if threshold is None:  # A saved threshold stays with its own class.
            positive, threshold = saved.label(origin.positive), origin.threshold
        self._outcome = outcome_of(
            saved.model, positive=positive, threshold=threshold, horizons=self._horizons
        )
        if threshold is not None:
            label = quoted(str(self._outcome.settings()["positive"]))
            note(f"Predicting {label} wherever its probability is {threshold:g} or more.")
        self.n_rows = self.n_warned = 0

    def blocks(self, rows: NewRows) -> Iterator[Block]:
        for chunk in rows:
            yield with_ids(self._columns(chunk), rows.id_column, chunk.ids)
            self.n_rows += len(chunk.warnings)
            self.n_warned += sum(map(bool, chunk.warnings))

    def _columns(self, chunk: Chunk) -> Block:
        model, X = self._saved.model, self._saved.input_from(chunk.features, chunk.lines)
        predicted = self._outcome.predicted_columns(self._outcome.predict(model, X))
        columns = {name: values.tolist() for name, values in predicted.items()}
        return columns | {"warnings": chunk.warnings} | (self._parts(X) if self._explain else {})

    def _parts(self, X: Any) -> dict[str, list[Any]]:
        horizon = next(iter(self._horizons), None)
        parts = fewrows.explain(self._saved.model, X, positive=self._positive, horizon=horizon)
        names = ["baseline", *(f"from_{name}" for name in parts.columns[1:])]
        return dict(zip(names, parts.to_numpy().T.tolist(), strict=True))


def _write(blocks: Iterator[Block], out: Path | None) -> None:
    if out is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_csv(sys.stdout, blocks)
    else:
        with replacing(out) as draft:
            write_table(draft, blocks, as_workbook=out.suffix.lower() == ".xlsx")
