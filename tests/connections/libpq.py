"""The settings that every program built on libpq reads."""

from case import USER, Case, Dice
from variables import deliver, distract

NAMES = {"host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE"}
SERVICES = ["north", "south"]


def variables(dice: Dice) -> dict[str, str]:
    return {NAMES[key]: value for key, value in dice.some(dice.address()).items()}


def service_file(dice: Dice) -> str:
    lines = ["# Saved connections"]
    for name in dice.sample(SERVICES, len(SERVICES)):
        lines += [f"[{name}]", *map("=".join, dice.some(dice.address()).items()), ""]
    return "\n".join(lines)


def surround(dice: Dice, case: Case) -> str:
    """Adds variables and service files, and returns what goes before the program."""
    # With a host and port always set, no case falls back on a server that is not ours.
    base = dice.address()
    case.inherited |= {"PGHOST": base["host"], "PGPORT": base["port"], "PGUSER": USER}
    if dice.chance(0.8):
        case.inherited["PGDATABASE"] = base["dbname"]
    chosen = variables(dice) if dice.chance(0.6) else {}
    if dice.chance(0.3):
        chosen["PGSERVICE"] = dice.choice(SERVICES)
    if dice.chance(0.15):
        case.files["etc/pg_service.conf"] = service_file(dice)
        chosen["PGSYSCONFDIR"] = "etc"
    if "PGSYSCONFDIR" not in chosen or dice.chance(0.5):
        case.files["~/.pg_service.conf"] = service_file(dice)
    if dice.chance(0.2):
        case.files["services.conf"] = service_file(dice)
        chosen["PGSERVICEFILE"] = "services.conf"
    return distract(dice, case, variables(dice)) + deliver(dice, case, chosen)


def parameters(dice: Dice) -> list[tuple[str, str]]:
    pairs = list(dice.some(dice.address()).items())
    if dice.chance(0.25):
        pairs.insert(dice.randint(0, len(pairs)), ("service", dice.choice(SERVICES)))
    return pairs


def url(dice: Dice, scheme: str = "") -> str:
    scheme = scheme or dice.choice(["postgres", "postgresql"])
    forms = ["{host}:{port}", USER + ":pw@{host}:{port}", USER + "@localhost", ""]
    server = dice.choice(forms).format_map(dice.address())
    path = dice.choice(["/{dbname}", "/{dbname}", "/"]).format_map(dice.address())
    query = "?" + "&".join(map("=".join, parameters(dice))) if dice.chance(0.3) else ""
    return f"{scheme}://{server}{path}{query}"


def keywords(dice: Dice) -> str:
    pairs = parameters(dice)
    if dice.chance(0.2):
        pairs += dice.some(dice.address()).items()
    forms = ["{}={}", "{}={}", "{}={}", "{} = {}", "{}='{}'"]
    return " ".join(dice.choice(forms).format(*pair) for pair in pairs)


def string(dice: Dice) -> str:
    return url(dice) if dice.chance(0.5) else keywords(dice)
