"""Builds the binary as it is, or from a copy of the source whose gate asks nobody."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GATE = "crates/hedgerow-steward/src/mend/gate.rs"
ASKING = r"person\.ask\(&Question \{[^}]*\}\)"


def build(source: Path, *flags: str) -> Path:
    command = ["cargo", "build", "-p", "hedgerow", "--message-format=json-render-diagnostics"]
    built = subprocess.run([*command, *flags], cwd=source, stdout=subprocess.PIPE, check=False)
    if built.returncode != 0:
        raise SystemExit("error: hedgerow did not build")
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(it["executable"]) for it in messages if it.get("executable"))


def build_without_gate(scratch: Path) -> Path:
    gateless, count = re.subn(ASKING, "io::Result::Ok(Answer::Yes)", (ROOT / GATE).read_text())
    if count != 1:
        raise SystemExit(f"error: {GATE} should match {ASKING} once, and does {count} times")
    source, target = scratch / "source", scratch / "target"
    # Copies, never links: this build must leave the checkout's own files as they are.
    if (compiled := ROOT / "target/debug").is_dir():
        shutil.copytree(compiled, target / "debug", ignore=not_libraries, copy_function=copy)
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("target", ".git"))
    (source / GATE).write_text(gateless)
    return build(source, "--target-dir", str(target))


def copy(source: str, target: str) -> None:
    # Another build may remove a file meanwhile. Cargo makes again whatever is missing.
    with suppress(FileNotFoundError):
        shutil.copy2(source, target)


def not_libraries(folder: str, names: list[str]) -> list[str]:
    """Programs and incremental state are most of a target folder, and would not be used."""
    match Path(folder).name:
        case "debug":
            return [it for it in names if it not in (".fingerprint", "build", "deps")]
        case "deps":
            return [it for it in names if not it.startswith("lib") and not it.endswith(".d")]
    return []
