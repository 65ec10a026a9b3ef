"""Cases for psycopg and SQLAlchemy."""

from collections.abc import Callable

import libpq
from case import Case, Dice
from variables import dotenv

QUERY = '"select * from public.marker"'
SCHEME = "postgresql+psycopg"


def setting(dice: Dice, case: Case, make: Callable[[], str]) -> tuple[list[str], str]:
    """Lines of Python, and an expression that then gives a connection string."""
    way = dice.choice(["literal", "literal", "variable", "load", "load", "values"])
    if way == "literal":
        return [f"dsn = {make()!r}"], "dsn"
    read = dice.choice(['os.environ["DATABASE_URL"]', 'os.getenv("DATABASE_URL")'])
    if way == "variable" or dice.chance(0.5):
        case.inherited["DATABASE_URL"] = make()
    if way == "variable":
        return ["import os"], read
    path = "app.env" if ".env" in case.files or dice.chance(0.3) else ".env"
    values = {"DATABASE_URL": make().replace("'", "")}
    case.files[path] = dotenv(dice, values | libpq.variables(dice))
    if way == "values":
        read = f'dotenv_values("{path}")["DATABASE_URL"]'
        return ["from dotenv import dotenv_values"], read
    arguments = [] if path == ".env" else [f'"{path}"']
    arguments += dice.choice([[], ["override=True"]])
    call = f"load_dotenv({', '.join(arguments)})"
    return ["import os", "from dotenv import load_dotenv", call], read


def finish(dice: Dice, case: Case, before: str, lines: list[str]) -> Case:
    script = "\n".join(lines) + "\n"
    # On standard input, load_dotenv() has no file to search from.
    if "load_dotenv" not in script and dice.chance(0.4):
        case.command = f"{before}python - <<'PY'\n{script}PY"
    else:
        case.files["job.py"] = script
        case.command = f"{before}python job.py"
    return case


def psycopg(dice: Dice) -> Case:
    case = Case("psycopg")
    before = libpq.surround(dice, case)
    lines: list[str] = []
    arguments = []
    if dice.chance(0.8):
        lines, dsn = setting(dice, case, lambda: libpq.string(dice))
        arguments.append(dsn)
    if dice.chance(0.4):
        arguments += [f'{key}="{value}"' for key, value in libpq.parameters(dice)]
    lines += [
        "import psycopg",
        f"with psycopg.connect({', '.join(arguments)}) as connection:",
        f"    print(connection.execute({QUERY}).fetchall())",
    ]
    return finish(dice, case, before, lines)


def sqlalchemy(dice: Dice) -> Case:
    case = Case("SQLAlchemy")
    before = libpq.surround(dice, case)
    if dice.chance(0.8):
        lines, arguments = setting(dice, case, lambda: libpq.url(dice, SCHEME))
    else:
        form = 'URL.create("{}", host="{host}", port={port}, database="{dbname}")'
        lines, arguments = [], form.format(SCHEME, **dice.address())
    if dice.chance(0.15):
        arguments += f", connect_args={dice.some(dice.address())}"
    lines += [
        "from sqlalchemy import URL, create_engine, text",
        f"engine = create_engine({arguments})",
        "with engine.connect() as connection:",
        f"    print(connection.execute(text({QUERY})).fetchall())",
    ]
    return finish(dice, case, before, lines)
