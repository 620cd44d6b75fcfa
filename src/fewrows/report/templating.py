"""The templates of every page, in which whatever is filled in stays text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewrows.table.wording import counted


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("fewrows.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    return environment
