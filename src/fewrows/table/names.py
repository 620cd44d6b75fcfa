"""Finding columns by name."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Sequence

from fewrows.core.errors import InputError
from fewrows.core.wording import quoted, some


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def numbered(names: Sequence[str]) -> tuple[str, ...]:
    """Make names distinct: a second ``dose`` becomes ``dose (2)``."""
    taken = set(names)
    if len(taken) == len(names):
        return tuple(names)
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(distinct)


def locate(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Return where each wanted name is: as typed, or else in another case or spacing."""
    if not wanted:
        return []
    exact = {name: index for index, name in enumerate(numbered(names))}
    spare: dict[str, int | None] = {}
    if not exact.keys() >= set(wanted):
        for name in exact.keys() - set(wanted):
            spare[name_key(name)] = None if name_key(name) in spare else exact[name]
    found = [exact[name] if name in exact else spare.get(name_key(name)) for name in wanted]
    _refuse_repeats(found, names)
    return found


def require_columns(wanted: Sequence[str], names: Sequence[str], purpose: str) -> list[int]:
    """Return where each wanted name is, or name the absent ones. ``purpose`` says who asks."""
    found = locate(wanted, names)
    absent = [name for name, index in zip(wanted, found, strict=True) if index is None]
    if not absent:
        return [index for index in found if index is not None]
    claimed = set(found)
    spare = {name_key(name): name for index, name in enumerate(names) if index not in claimed}
    if nearest := difflib.get_close_matches(name_key(absent[0]), spare, n=1):
        hint = f"Did you mean {quoted(spare[nearest[0]])}?"
    else:
        hint = f"Its columns are {some([quoted(name) for name in names], shown=12)}."
    raise InputError(
        f"The table has no column {some([quoted(name) for name in absent])}, {purpose}. {hint}"
    )


def _refuse_repeats(found: Sequence[int | None], names: Sequence[str]) -> None:
    """Refuse to pick one of several columns of the same name for the user."""
    picked = Counter(names[index] for index in set(found) if index is not None)
    present = Counter(names)
    first = {name: index for index, name in reversed(list(enumerate(names)))}
    for name, count in picked.items():
        if count < present[name] and first[name] in found:
            raise InputError(
                f"The table has {present[name]} columns named {quoted(name)}. Rename all but one."
            )
