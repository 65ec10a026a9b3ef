"""Cases for psql and pg_dump."""

import libpq
from case import DATABASES, USER, Case, Dice

QUERY = "select * from public.marker"


def arguments(dice: Dice, case: Case) -> list[str]:
    words = []
    for short, long, key in [("h", "host", "host"), *[("p", "port", "port")] * 2]:
        if dice.chance(0.3):
            flag = dice.choice([f"-{short} ", f"-{short}", f"--{long} ", f"--{long}="])
            words.append(flag + dice.address()[key])
    if dice.chance(0.2):
        words.append(f"-U {USER}")
    if dice.chance(0.85):
        database = libpq.string(dice) if dice.chance(0.7) else dice.choice(DATABASES)
        if dice.chance(0.25):
            case.inherited["DATABASE_URL"] = database
            database = dice.choice(["$DATABASE_URL", "${UNSET:-$DATABASE_URL}"])
        words.append(dice.choice(["", "", "-d ", "--dbname="]) + f'"{database}"')
    dice.shuffle(words)
    return words


def reconnect(dice: Dice) -> str:
    forms = ["{dbname}", "{dbname} - - {port}", "- - {host} {port}", "dbname={dbname}"]
    forms.append("postgresql://{host}:{port}/{dbname}")
    return "\\c " + dice.choice(forms).format_map(dice.address())


def psql(dice: Dice) -> Case:
    case = Case("psql")
    words = [libpq.surround(dice, case) + "psql", *arguments(dice, case)]
    if dice.chance(0.06):
        case.files["~/.psqlrc"] = reconnect(dice) + "\n"
        words += dice.choice([[], ["-X"]])
    lines = [reconnect(dice), QUERY] if dice.chance(0.15) else [QUERY]
    script = "\n".join(lines) + ";\n"
    way = dice.choice(["flag", "flag", "file", "stdin"])
    if way == "flag":
        words += [f"-c '{line}'" for line in lines]
    elif way == "file":
        case.files["query.sql"] = script
        words.append("-f query.sql")
    else:
        words.append(f"<<'SQL'\n{script}SQL")
    case.command = " ".join(words)
    return case


def pg_dump(dice: Dice) -> Case:
    case = Case("pg_dump")
    program = libpq.surround(dice, case) + "pg_dump -t public.marker"
    case.command = " ".join([program, *arguments(dice, case)])
    return case
