"""What ``fewrows fit`` was asked to do."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from fewrows.cli.console import command_line
from fewrows.errors import InputError
from fewrows.table.files.options import ReadOptions
from fewrows.table.training import Roles


@dataclass(frozen=True, kw_only=True)
class FitRequest:
    table: str
    roles: Roles
    out: Path
    reading: ReadOptions = field(default_factory=ReadOptions)
    positive: str | None = None
    model: str = "auto"
    repeats: int = 3
    evaluate: bool = True
    thorough: bool = False
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    xlsx: bool = False

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("--jobs must be 1 or more, or -1 for one process per core.")
        if not self.evaluate and (self.thorough or self.scheduler):
            option = "--thorough" if self.thorough else "--scheduler"
            raise InputError(f"{option} is for the evaluation, so leave out --no-evaluate.")

    def command(self) -> str:
        """Return the command that repeats the run, less what cannot change its results."""
        settings = asdict(self.roles) | asdict(self.reading)
        settings |= {"positive": self.positive, "model": self.model, "seed": self.seed}
        words = ["fewrows", "fit", self.table]
        for name, values in settings.items():
            for value in values if isinstance(values, list | tuple) else [values]:
                words += [] if value is None else [f"--{name.replace('_', '-')}", str(value)]
        words += ["--repeats", str(self.repeats)] if self.evaluate else ["--no-evaluate"]
        return command_line(words + ["--thorough"] * self.thorough)
