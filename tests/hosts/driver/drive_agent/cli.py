"""The command line: install the host if needed, then enter the namespaces."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from . import inside
from .hosts import HOSTS
from .install import Installed, install, program
from .plan import DriveError, Json, Plan

NAMESPACES = ["--user", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
BARE_ENV = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}


def parser() -> argparse.ArgumentParser:
    p = argparse.ArgumentParser(
        prog="run", description="Run a real coding agent against a scripted model, offline."
    )

    def many(flag: str, metavar: str, text: str) -> None:
        p.add_argument(flag, action="append", default=[], metavar=metavar, help=text)

    p.add_argument("--host", choices=HOSTS, default="claude")
    p.add_argument("--workspace", metavar="DIR", help="used in place (default: an empty folder)")
    p.add_argument("--calls", default="[]", metavar="JSON|FILE|-", help="the calls to make")
    many("--plugin", "DIR", "a plugin or extension in the host's own format")
    many("--settings", "FILE", "merged into the fresh user settings (Codex: hooks.json or .toml)")
    many("--env", "NAME=VALUE", "extra environment for the host, its hooks and the services")
    many("--service", "COMMAND", "started in the background inside the namespace first")
    many("--wait-port", "PORT", "wait until this loopback port accepts connections")
    many("--setup", "COMMAND", "run to its end before the host starts; the host is on PATH")
    many("--mock-mcp", "NAME=FILE", "add an MCP server whose canned answers are in FILE")
    many("--host-arg", "ARG", "passed on to the host; write it as --host-arg=--flag")
    p.add_argument("--mode", default="bypass", help="bypass, default, edits, or a host's own name")
    p.add_argument("--answer", choices=["yes", "no"], help="answer permission prompts (claude)")
    p.add_argument("--prompt", default="Do the task.")
    p.add_argument("--model", help="the model name the host thinks it is using")
    p.add_argument("--instead", metavar="COMMAND", help="run this in place of the headless host")
    p.add_argument("--no-observer", action="store_true", help="leave out the recording hook")
    p.add_argument("--untrusted", action="store_true", help="do not pre-trust folder and hooks")
    p.add_argument("--timeout", type=float, default=120, metavar="SECONDS")
    p.add_argument("--keep", metavar="DIR", help="keep HOME, logs and model requests in new DIR")
    p.add_argument("--host-version", metavar="VERSION", help="instead of the pinned version")
    p.add_argument("--install-only", action="store_true", help="fill the cache and stop")
    return p


def existing(name: str) -> str:
    if not os.path.exists(name):
        raise DriveError(f"no such file or folder: {name}")
    return os.path.realpath(name)


def pairs(items: list[str]) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise DriveError(f"expected NAME=VALUE, got {item!r}")
    return dict(item.split("=", 1) for item in items)


def read_calls(source: str) -> list[Json]:
    if source == "-":
        source = sys.stdin.read()
    elif not source.lstrip().startswith(("[", "{")):
        source = Path(existing(source)).read_text()
    calls = json.loads(source)
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise DriveError("--calls must be a JSON list of objects")
    return calls


def launch(options: argparse.Namespace, run_dir: Path, installed: Installed) -> int:
    for name in ("home", "tmp", "bin", "events", "workspace"):
        (run_dir / name).mkdir(mode=0o700)
    plan = Plan(
        host=options.host,
        version=installed.version,
        install_dir=str(installed.folder),
        run_dir=str(run_dir),
        workspace=existing(options.workspace or str(run_dir / "workspace")),
        calls=read_calls(options.calls),
        prompt=options.prompt,
        mode=options.mode,
        answer=options.answer,
        model=options.model,
        plugins=[existing(name) for name in options.plugin],
        settings=[existing(name) for name in options.settings],
        env=pairs(options.env),
        mock_mcp={name: existing(path) for name, path in pairs(options.mock_mcp).items()},
        setup=options.setup,
        services=options.service,
        wait_ports=[int(port) for port in options.wait_port],
        host_args=options.host_arg,
        instead=options.instead,
        observe=not options.no_observer,
        trust=not options.untrusted,
        timeout=options.timeout,
        uid=os.getuid() or 1000,
        hide=[os.path.expanduser(path) for host in HOSTS.values() for path in host.config],
    )
    shim = run_dir / "bin" / plan.host
    shim.write_text(f'#!/bin/sh\nexec {shlex.join(installed.command)} "$@"\n')
    shim.chmod(0o755)
    (run_dir / "bin/python3").symlink_to(sys.executable)
    plan_file = run_dir / "plan.json"
    plan_file.write_text(json.dumps(dataclasses.asdict(plan)))

    unshare = [program("unshare"), *NAMESPACES]
    probe = subprocess.run([*unshare, "true"], env=BARE_ENV, capture_output=True, check=False)
    if probe.returncode:
        raise DriveError(f"cannot create namespaces here: {probe.stderr.decode().strip()}")
    entry = str(Path(__file__).resolve().parent.parent / "run")
    command = [*unshare, sys.executable, "-I", entry, "--inside", str(plan_file)]
    return subprocess.run(command, env=BARE_ENV, stdin=subprocess.DEVNULL, check=False).returncode


def outside() -> int:
    options = parser().parse_args()
    if options.answer and options.host != "claude":
        raise DriveError("--answer works only with --host claude")
    installed = install(options.host, options.host_version or HOSTS[options.host].pinned)
    if options.install_only:
        return 0
    if options.keep:
        run_dir = Path(options.keep).resolve()
        run_dir.mkdir(parents=True)
        return launch(options, run_dir, installed)
    with tempfile.TemporaryDirectory(prefix="drive-", ignore_cleanup_errors=True) as temporary:
        return launch(options, Path(temporary).resolve(), installed)


def main() -> int:
    try:
        return inside.main(sys.argv[2]) if sys.argv[1:2] == ["--inside"] else outside()
    except (DriveError, OSError, ValueError) as error:
        print(f"drive-agent: {error}", file=sys.stderr)
        return 2
