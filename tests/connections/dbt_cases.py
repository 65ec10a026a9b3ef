"""Cases for dbt."""

from case import USER, Case, Dice
from variables import deliver

TARGETS = ["dev", "ci", "live"]
OUTPUT = """\
    {name}:
      type: postgres
      host: {host}
      port: "{{{{ env_var('SHOP_PORT', '{port}') | as_number }}}}"
      dbname: "{{{{ env_var('SHOP_{name}', '{dbname}') }}}}"
      user: {user}
      password: unused
      schema: public
"""


def profiles(dice: Dice) -> str:
    target = f"{{{{ env_var('SHOP_TARGET', '{dice.choice(TARGETS)}') }}}}"
    outputs = [OUTPUT.format(name=it, user=USER, **dice.address()) for it in TARGETS]
    return f'shop:\n  target: "{target}"\n  outputs:\n' + "".join(outputs)


def dbt(dice: Dice) -> Case:
    case = Case("dbt")
    case.files["dbt_project.yml"] = "name: shop\nprofile: shop\n"
    case.files["~/.dbt/profiles.yml"] = profiles(dice)
    case.files["other/profiles.yml"] = profiles(dice)
    if dice.chance(0.5):
        case.files["profiles.yml"] = profiles(dice)
    variables = {
        "SHOP_PORT": dice.address()["port"],
        "SHOP_TARGET": dice.choice(TARGETS),
        "DBT_TARGET": dice.choice(TARGETS),
        "DBT_PROFILES_DIR": "other",
    } | {f"SHOP_{it}": dice.address()["dbname"] for it in TARGETS}
    before = deliver(dice, case, dice.some(variables))
    flags = dice.choice(
        ["", "", f" -t {dice.choice(TARGETS)}", " --profiles-dir other"]
    )
    case.command = f"{before}dbt show{flags} --inline 'select * from public.marker'"
    return case
