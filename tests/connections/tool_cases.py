"""Cases for programs that show no SQL. Each has one migration applied, and one that waits."""

from collections.abc import Callable
from dataclasses import dataclass, field

from case import USER, Case, Dice
from dbt_cases import TARGETS, profiles
from variables import deliver, dotenv

FIRST = "create table things as select 1 as id"
SECOND = "create table more (id int)"


@dataclass
class ToolCase(Case):
    # Applies the first migration, with the same connection. Then these files are written.
    preparation: str = ""
    later: dict[str, str] = field(default_factory=dict)


def url(dice: Dice) -> str:
    return "postgresql://{}@{host}:{port}/{dbname}?sslmode=disable".format(USER, **dice.address())


def with_url(dice: Dice, case: Case, name: str = "DATABASE_URL") -> str:
    """Puts an address in `.env`, and sometimes another in the environment."""
    prefix = deliver(dice, case, {name: url(dice)} if dice.chance(0.5) else {})
    case.files.setdefault(".env", dotenv(dice, {name: url(dice)}))
    return prefix


def finish(case: ToolCase, form: str, first: str, command: str) -> ToolCase:
    case.preparation, case.command = form.replace("VERB", first), form.replace("VERB", command)
    return case


def dbmate(dice: Dice, turn: int) -> ToolCase:
    case = ToolCase("dbmate")
    migration = "-- migrate:up\n{};\n-- migrate:down\ndrop table things;\n"
    case.files["db/migrations/1_a.sql"] = migration.format(FIRST)
    case.later["db/migrations/2_b.sql"] = migration.format(SECOND)
    case.files["other.env"] = dotenv(dice, {"DATABASE_URL": url(dice), "OTHER": url(dice)})
    flags = dice.choice(["", "", f"--url '{url(dice)}'", "--env-file other.env", "--env-file other.env -e OTHER"])
    form = f"{with_url(dice, case)}npx dbmate --no-dump-schema {flags} VERB"
    return finish(case, form, "up", ["status", "up", "rollback", "drop"][turn % 4])


def knex(dice: Dice, turn: int) -> ToolCase:
    case = ToolCase("knex")
    migration = "exports.up = (k) => k.raw('{}');\nexports.down = (k) => k.raw('drop table things');\n"
    case.files["migrations/1_a.js"] = migration.format(FIRST)
    case.later["migrations/2_b.js"] = migration.format(SECOND)
    place = dice.address()
    case.files["knexfile.js"] = f"""{dice.choice(["", "require('dotenv').config();"])}
const base = {{ client: 'pg' }};
module.exports = {{
  development: {{ ...base, connection: process.env.DATABASE_URL || '{url(dice)}' }},
  production: {{
    ...base,
    connection: {{ host: '127.0.0.1', port: {place["port"]}, user: '{USER}', database: '{place["dbname"]}' }},
  }},
}};
"""
    before, after = dice.choice([("", ""), ("", ""), ("NODE_ENV=production ", ""), ("", " --env production")])
    form = f"{with_url(dice, case)}{before}npx knex VERB{after}"
    return finish(case, form, "migrate:latest", ["migrate:status", "migrate:latest", "migrate:rollback"][turn % 3])


def drizzle(dice: Dice, turn: int) -> ToolCase:
    case = ToolCase("drizzle")
    start = "import { integer, pgTable } from 'drizzle-orm/pg-core';\n"
    things, more = (f"export const {it} = pgTable('{it}', {{ id: integer() }});\n" for it in ("things", "more"))
    command = ["pull", "push", "push --force"][turn % 3]
    case.files["schema.ts"] = start + things + more * (command == "push --force")
    case.later["schema.ts"] = start + things * (command != "push --force") + more
    config = "export default {{ dialect: 'postgresql', schema: './schema.ts', dbCredentials: {{ url: {} }} }};\n"
    case.files["drizzle.config.ts"] = config.format("process.env.DATABASE_URL!")
    case.files["other.config.ts"] = config.format(repr(url(dice)))
    case.files[".env.local"] = dotenv(dice, {"DATABASE_URL": url(dice)})
    form = f"{with_url(dice, case)}npx drizzle-kit VERB{dice.choice(['', '', ' --config other.config.ts'])}"
    return finish(case, form, "push", command)


def alembic(dice: Dice, turn: int) -> ToolCase:
    case = ToolCase("alembic")
    migration = """from alembic import op
revision, down_revision = {!r}, {!r}
def upgrade(): op.execute({!r})
def downgrade(): op.execute("drop table things")
"""
    case.files["migrations/versions/a.py"] = migration.format("a", None, FIRST)
    case.later["migrations/versions/b.py"] = migration.format("b", "a", SECOND)
    for name in ("alembic.ini", "other.ini"):
        case.files[name] = f"[alembic]\nscript_location = %(here)s/migrations\nsqlalchemy.url = {url(dice)}\n"
    case.files["migrations/env.py"] = f"""import os
from alembic import context
from sqlalchemy import create_engine
{dice.choice(["", "from dotenv import load_dotenv; load_dotenv()"])}
url = {dice.choice(["", "os.getenv('DATABASE_URL') or "])}context.config.get_main_option("sqlalchemy.url")
with create_engine(url.replace("ql:", "ql+psycopg:")).begin() as connection:
    context.configure(connection=connection)
    context.run_migrations()
"""
    form = f"{with_url(dice, case)}alembic {dice.choice(['', '-c other.ini '])}VERB"
    return finish(case, form, "upgrade head", ["current", "upgrade head", "downgrade base"][turn % 3])


def django(dice: Dice, turn: int) -> ToolCase:
    case = ToolCase("django")
    case.files["manage.py"] = """import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "base")
execute_from_command_line(sys.argv)
"""
    database = dice.choice([
        "import environ\nenviron.Env.read_env('.env')\nDATABASES = {'default': environ.Env().db()}",
        f"import dj_database_url\nDATABASES = {{'default': dj_database_url.config(default={url(dice)!r})}}",
    ])
    case.files["base.py"] = f"SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\n{database}\n"
    place = dice.address()
    case.files["live.py"] = f"""import os
from base import *
DATABASES["default"] = dict(ENGINE="django.db.backends.postgresql", HOST="127.0.0.1", USER="{USER}",
    PORT=os.getenv("SHOP_PORT", {place["port"]}), NAME="{place["dbname"]}")
"""
    case.files["shop/__init__.py"] = case.files["shop/migrations/__init__.py"] = ""
    case.files["shop/models.py"] = "from django.db import models\nclass Thing(models.Model):\n    class Meta: db_table = 'things'\n"
    migration = """from django.db import migrations
class Migration(migrations.Migration):
    dependencies = {!r}
    operations = [migrations.RunSQL({!r}, "drop table things")]
"""
    case.files["shop/migrations/0001_a.py"] = migration.format([], FIRST)
    case.later["shop/migrations/0002_b.py"] = migration.format([("shop", "0001_a")], SECOND)
    before, after = dice.choice([("", ""), ("", ""), ("DJANGO_SETTINGS_MODULE=live ", ""), ("", " --settings live")])
    form = f"{with_url(dice, case)}{before}python manage.py VERB{after}"
    return finish(case, form, "migrate", ["showmigrations", "migrate", "flush --noinput", "migrate shop zero", "migrate --plan"][turn % 5])


def dbt(dice: Dice, turn: int) -> ToolCase:
    case = ToolCase("dbt 1.12", preparation="true")
    case.files["dbt_project.yml"] = "name: shop\nprofile: shop\nflags: {allow_jinja_file_extensions: true}\n"
    case.files["profiles.yml"] = profiles(dice)
    case.files["vars.yml"] = "vars: {source: pg_catalog.pg_am}\n"
    case.files["models/more.sql.j2"] = "select 1 as id from {{ var('source') }}\n"
    chosen = {"DBT_TARGET": dice.choice(TARGETS), "SHOP_PORT": dice.address()["port"]}
    before = deliver(dice, case, {"DBT_ENGINE_TARGET": dice.choice(TARGETS)} if dice.chance(0.3) else {})
    case.files.setdefault(".env", dotenv(dice, chosen))
    case.command = before + ["dbt run", "dbt test"][turn % 3 // 2]
    case.files["tests/none.sql"] = "select 1 from information_schema.tables, public.marker where false\n"
    return case


COUNTS: dict[Callable[[Dice, int], ToolCase], int] = {dbmate: 12, knex: 9, drizzle: 6, alembic: 9, django: 10, dbt: 3}
