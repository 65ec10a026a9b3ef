"""The ways in which a variable reaches a program."""

from case import Case, Dice, assignments


def dotenv(dice: Dice, variables: dict[str, str]) -> str:
    """A file that both bash and python-dotenv can read."""
    lines = ["# Local settings"]
    for name, value in variables.items():
        quote = dice.choice(["'", '"'] if set(value) & set(" &?") else ["", "'", '"'])
        export = dice.choice(["", "", "export "])
        comment = dice.choice(["", "", " # for now"])
        lines.append(f"{export}{name}={quote}{value}{quote}{comment}")
    return "\n".join(lines) + "\n"


def deliver(dice: Dice, case: Case, variables: dict[str, str]) -> str:
    """Sets the variables somehow, and returns what goes before the program's name."""
    if not variables:
        return ""
    way = dice.choice(["inherit", "inline", "env", "export", "source"])
    if way == "inherit":
        case.inherited |= variables
        return ""
    if way == "source":
        case.files[".env"] = dotenv(dice, variables)
        return dice.choice(["set -a; source .env; set +a; ", "set -a && . ./.env && "])
    form = {"inline": "{} ", "env": "env {} ", "export": "export {}; "}[way]
    return form.format(assignments(variables))


def distract(dice: Dice, case: Case, variables: dict[str, str]) -> str:
    """Sometimes sets variables first, in a way that the program may never see."""
    if not dice.chance(0.3):
        return ""
    case.files["old.env"] = dotenv(dice, variables)
    forms = ["{}; ", "(export {}); ", "{} true; ", "source old.env; ", "export {} && "]
    return dice.choice(forms).format(assignments(variables))
