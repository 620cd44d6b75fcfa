"""How often does each check fire on real tables? Every firing is listed, to be judged by eye."""

from collections import Counter
from pathlib import Path

from benchmarks.common import data_parser, print_table
from fewrows.table.roles import Roles
from tests.shapes import checked

ROLES = {
    "tables": {"target": "target", "outcome": "classes"},
    "more": {"target": "target", "outcome": "classes"},
    "regression": {"target": "target", "outcome": "number"},
    "survival": {"target": "time", "event": "event"},
    "arena": {"target": "target"},
}


def findings(path: Path, roles: Roles) -> dict[str, str]:
    """Return what `fewrows fit` would say, by kind, without fitting."""
    table = checked(path, **vars(roles))[0]
    found = {caution.kind: caution.text for caution in table.cautions}
    return {kind: text for kind, text in found.items() if text}


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    lines, n_tables = [], 0
    for folder, roles in ROLES.items():
        for path in sorted((data / folder).glob("*.csv")):
            if path.stem != "published":
                ignore = [
                    name
                    for name in path.open().readline().strip().split(",")
                    if name.startswith("fold")
                ]
                found = findings(path, Roles(**roles, ignore=ignore))
                lines += [[kind, f"{folder}/{path.stem}", text] for kind, text in found.items()]
                n_tables += 1
    print_table(["check", "table", "text"], sorted(lines))
    counts = Counter(kind for kind, _, _ in lines)
    print_table(["check", f"tables of {n_tables}"], counts.most_common())

    caught = Counter()
    for path in sorted((data / "survival").glob("*.csv")):
        for target in ("event", "time"):
            caught[target] += "follow_up" in findings(path, Roles(target=target))
    print_table(["--target, without --event", "survival tables cautioned"], caught.items())


if __name__ == "__main__":
    main()
