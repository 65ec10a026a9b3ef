"""What every suite is given, and what it gives back."""

import shutil
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent


class BenchmarkError(Exception):
    """A run did not do the work that it was timed for, so its time means nothing."""


@dataclass(frozen=True)
class Figure:
    """One measurement. `met` is None where there is no goal, or it could not be tested."""

    work: str
    measured: str
    goal: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Machine:
    """A scratch home, with a workspace under Northstar's example policy and no catalog."""

    root: Path

    @property
    def workspace(self) -> Path:
        return self.root / "work"

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def environment(self) -> dict[str, str]:
        return {
            "HOME": str(self.root / "home"),
            "HEDGEROW_HOME": str(self.state),
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "DATAHUB_TELEMETRY_ENABLED": "false",
        }


@dataclass(frozen=True)
class Bench:
    """The options of one run. Everything that a suite writes goes under `scratch`."""

    binary: str
    scratch: Path
    seed: int
    scale: float
    runs: int
    peers: dict[str, list[str]]
    standin: Path | None

    def sized(self, count: int) -> int:
        """`count` at full scale, and fewer for a quick trial."""
        return max(1, round(count * self.scale))

    def machine(self, name: str) -> Machine:
        machine = Machine(self.scratch / name)
        (machine.root / "home").mkdir(parents=True)
        (machine.workspace / ".hedgerow").mkdir(parents=True)
        policy = REPOSITORY / "examples/northstar/.hedgerow/policy.yaml"
        shutil.copy(policy, machine.workspace / ".hedgerow")
        return machine
