"""One command, with the files and variables around it."""

import shlex
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

USER = "app"
DATABASES = ["ash", "birch", "cedar", "elm"]


class Place(NamedTuple):
    """Where a command connects. hedgerow may leave either part unknown."""

    port: int | None
    database: str | None


@dataclass
class Case:
    program: str
    command: str = ""
    inherited: dict[str, str] = field(default_factory=dict)
    # By path from the working folder, or from "~/".
    files: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        lines = [f"$ {self.command}", f"inherited: {assignments(self.inherited)}"]
        lines += [f"--- {path}\n{text.rstrip()}" for path, text in self.files.items()]
        return "\n".join(lines)


class Dice(Random):
    """Seeded choices. Every port that it gives is one of the check's own."""

    ports: list[int]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def address(self) -> dict[str, str]:
        port = str(self.choice(self.ports))
        return {"host": "127.0.0.1", "port": port, "dbname": self.choice(DATABASES)}

    def some(self, values: dict[str, str]) -> dict[str, str]:
        """At least one of the values, in any order."""
        return dict(self.sample(list(values.items()), self.randint(1, len(values))))


def assignments(variables: dict[str, str]) -> str:
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
