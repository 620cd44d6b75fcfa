"""The size past which a fit is refused, before anything is allocated."""

from fewrows.core.errors import InputError

_MAX_GIGABYTES = 4
USE_LOW_RANK = "Use VMatrixClassifierCV, whose low-rank path needs memory linear in the rows."


def check_memory(n_floats: int, task: str, remedy: str) -> None:
    """Refuse a ``task`` whose working arrays would hold too many numbers at once."""
    gigabytes = 8 * n_floats / 1e9
    if gigabytes > _MAX_GIGABYTES:
        raise InputError(
            f"{task} needs about {gigabytes:,.1f} GB of memory, and the limit is "
            f"{_MAX_GIGABYTES} GB. {remedy}"
        )
