"""How much input is accepted. Each limit is far above the tables that fewrows is for."""

from fewrows.core.errors import InputError

MAX_ROWS = 200_000
"""In a table that is read whole. Rows to predict come in chunks and have no limit."""
MAX_COLUMNS = 50_000
MAX_CELLS = 10_000_000
"""In a table that is read whole, and in a workbook."""
MAX_CLASSES = 100
MAX_SUBGROUPS = 30
MAX_LEVELS = 10_000
MAX_LINE_LENGTH = 5_000_000
MAX_CELL_LENGTH = 131_072
"""That of the csv module."""
MAX_BYTES = 300_000_000
"""Of a file that is read whole, and of a workbook once it is unpacked."""


def check_limit(count: int, limit: int, what: str, holder: str, fix: str = "") -> None:
    """Refuse ``count`` of ``what`` if it is past ``limit``."""
    if count > limit:
        raise InputError(f"{holder} has more than the limit of {limit:,} {what}. {fix}".strip())
