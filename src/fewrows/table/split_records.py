"""Exports with a row for each visit, such as REDCap's, whose baseline and outcome lie apart."""

from collections.abc import Sequence

import numpy as np

from fewrows.core.arrays import Bools
from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some
from fewrows.table.files.block import Block


def refuse_split_records(
    whole: Block, has_outcome: Bools, names: Sequence[str], empty: list[int], keys: list[int]
) -> None:
    """Stop if columns that are ``empty`` beside the outcome are filled on the record's other rows.

    ``keys`` are the columns that may name a record.
    """
    for key in keys if empty and not has_outcome.all() else ():
        records = whole.cells(key).codes
        known = np.unique(records[has_outcome & (records >= 0)])
        others = ~has_outcome & np.isin(records, known)
        n_filled = {at: len(set(records[others & (whole.cells(at).codes >= 0)])) for at in empty}
        apart = [quoted(names[at]) for at in empty if 2 * n_filled[at] > max(len(known), 10)]
        if apart:
            raise InputError(
                f"The values of {some(apart)} are on each record's other rows, and never on the "
                f"row with its outcome: {quoted(names[key])} repeats, as in an export with a row "
                "for each event. Export the baseline and the outcome as two files, and give the "
                "second as --join. To do without those columns, name them in --ignore."
            )
