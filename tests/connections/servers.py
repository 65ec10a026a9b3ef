"""Throwaway servers on loopback. Each database's `marker` table says where it is."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from case import DATABASES, USER

# Neither server runs as root.
OWNER = "nobody" if os.getuid() == 0 else None
ENVIRONMENT = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def run(folder: Path, command: list[str], sql: str = "") -> None:
    """Runs a program as the servers' owner."""
    subprocess.run(
        command,
        input=sql.encode(),
        cwd=folder,
        env=ENVIRONMENT,
        user=OWNER,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def start(stack: ExitStack, folder: Path, command: list[str], probe: list[str]) -> None:
    """Starts a server, waits until the probe passes, and has the stack stop it."""
    log = folder / "log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, user=OWNER, stderr=output
        )
    stack.enter_context(server)
    stack.callback(server.send_signal, signal.SIGQUIT)
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        done = subprocess.run(probe, env=ENVIRONMENT, capture_output=True, check=False)
        if done.returncode == 0:
            return
        time.sleep(0.1)
    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")


def make_folder(folder: Path) -> None:
    folder.mkdir()
    if OWNER:
        shutil.chown(folder, OWNER)


def marker(port: int, database: str) -> str:
    return f"create table marker as select 'at:{port}/{database}' as place;\n"


def postgres(stack: ExitStack, folder: Path) -> int:
    make_folder(folder)
    run(folder, ["initdb", "--no-sync", "--auth=trust", "-U", USER, "data"])
    port = free_port()
    address = ["-h", "127.0.0.1", "-p", str(port)]
    server = ["postgres", "-D", "data", "-F", "-k", "", *address]
    server += ["-c", "log_connections=on"]
    start(stack, folder, server, ["pg_isready", "-U", USER, "-d", "postgres", *address])
    sql = "".join(
        f"create database {name};\n\\c {name}\n{marker(port, name)}"
        for name in [*DATABASES, USER]
    )
    client = ["psql", "-X", "-v", "ON_ERROR_STOP=1", "-U", USER, *address, "postgres"]
    run(folder, client, sql)
    return port


def postgres_with_password(stack: ExitStack, folder: Path, password: str) -> int:
    """It listens only on a socket in its folder."""
    make_folder(folder)
    (folder / "password").write_text(password)
    login = ["--auth=scram-sha-256", "--pwfile=password", "-U", USER]
    run(folder, ["initdb", "--no-sync", *login, "data"])
    port = free_port()
    server = ["postgres", "-D", "data", "-F", "-h", "", "-k", str(folder), "-p", str(port)]
    start(stack, folder, server, ["pg_isready", "-h", str(folder), "-p", str(port)])
    return port


def mariadb(stack: ExitStack, folder: Path) -> int:
    make_folder(folder)
    make_folder(folder / "data")
    port = free_port()
    server = ["mariadbd", "--no-defaults", f"--datadir={folder}/data", f"--port={port}"]
    server += ["--bind-address=127.0.0.1", f"--socket={folder}/socket"]
    server += [
        "--skip-grant-tables",
        "--skip-name-resolve",
        "--innodb-log-file-size=8M",
    ]
    client = ["mysql", "--no-defaults", "-h", "127.0.0.1", "-P", str(port)]
    start(stack, folder, server, [*client, "-e", "select 1"])
    sql = "".join(
        f"create database {it}; use {it}; {marker(port, it)}" for it in DATABASES
    )
    run(folder, client, sql)
    return port
