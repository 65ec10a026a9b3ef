"""Cases for MariaDB's mysql."""

from case import Case, Dice
from variables import deliver, distract

GROUPS = ["client", "mysql", "client-server", "client-mariadb", "mariadb-client"]
OTHER_GROUPS = ["client_a", "client_b", "mysql_a", "mysqldump", "mysqld"]


def option_file(dice: Dice) -> str:
    lines = ["# Saved options"]
    for group in dice.sample(GROUPS + OTHER_GROUPS, dice.randint(1, 4)):
        lines.append(f"[{group}]")
        for key, value in dice.some(dice.address()).items():
            form = dice.choice(["{}={}", "{} = {}", '{}="{}"', "{}={} # for now"])
            lines.append(form.format(key.replace("dbname", "database"), value))
    return "\n".join(lines) + "\n"


def file_flags(dice: Dice, case: Case, database: str) -> list[str]:
    """Adds option files, and returns the flags that must come first."""
    first = f"[client]\ndatabase={database}\n"
    case.files["~/.my.cnf"] = first + option_file(dice)
    if dice.chance(0.15):
        case.files["more.cnf"] = option_file(dice)
        case.files["~/.my.cnf"] += "!include more.cnf\n"
    flag = dice.choice(["", "", "--defaults-file", "--defaults-extra-file"])
    words = []
    if flag:
        case.files["own.cnf"] = first + option_file(dice)
        words.append(f"{flag}=own.cnf")
    if dice.chance(0.35):
        words.append("--defaults-group-suffix=" + dice.choice(["_a", "_b"]))
    return words


def mysql(dice: Dice) -> Case:
    base = dice.address()
    # With a host and port always set, no case falls back on a server that is not ours.
    inherited = {"MYSQL_HOST": base["host"], "MYSQL_TCP_PORT": base["port"]}
    case = Case("mysql", inherited=inherited)
    words = file_flags(dice, case, base["dbname"])
    reads_files = dice.chance(0.9)
    if not reads_files:
        words = ["--no-defaults"]
    options = {
        "host": ["-h ", "-h", "--host="],
        "port": ["-P ", "-P", "--port=", "--port "],
        "dbname": ["", "-D ", "--database="],
    }
    for key, value in dice.sample(list(dice.address().items()), 3):
        if dice.chance(0.3) or (key == "dbname" and not reads_files):
            words.append(dice.choice(options[key]) + value)
    chosen = {}
    if dice.chance(0.4):
        chosen["MYSQL_TCP_PORT"] = dice.address()["port"]
    if dice.chance(0.25):
        chosen["MYSQL_GROUP_SUFFIX"] = dice.choice(["_a", "_b"])
    if dice.chance(0.2):
        case.files["etc/my.cnf"] = option_file(dice)
        chosen["MYSQL_HOME"] = "etc"
    before = distract(dice, case, {"MYSQL_TCP_PORT": dice.address()["port"]})
    before += deliver(dice, case, chosen)
    use = f"use {dice.address()['dbname']}; " if dice.chance(0.1) else ""
    case.command = f"{before}mysql {' '.join(words)} -e '{use}select * from marker'"
    return case
