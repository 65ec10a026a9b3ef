"""Tool calls of any size. Each ends in another client's data, so a deny shows that all was read."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

QUERY = "select email from bluepeak.patient_contacts"
COMMAND = f'psql -c "{QUERY}"'
PYTHON = f'import psycopg2\ncursor = psycopg2.connect().cursor()\ncursor.execute("{QUERY}")\n'
PROJECT = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: snowflake, database: northstar_dev}}}",
}
DATASET = "urn:li:dataset:(urn:li:dataPlatform:snowflake,{},PROD)"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, object]
    files: dict[str, str] = field(default_factory=dict)
    response: str | None = None


@dataclass(frozen=True)
class Kind:
    """`usual` is the most of these that ordinary work brings. `answer` is a part of the output."""

    name: str
    usual: int
    call: Callable[[int], Call]
    answer: str = "ZR-001"


def each(count: int, pattern: str, separator: str = "") -> str:
    """The pattern that many times, with a running number for each `#`."""
    return separator.join(pattern.replace("#", str(number)) for number in range(count))


def bash(command: str, files: dict[str, str] | None = None) -> Call:
    return Call("Bash", {"command": command}, files or {})


def write(path: str, content: str, files: dict[str, str] | None = None) -> Call:
    return Call("Write", {"file_path": path, "content": content}, files or {})


def run_sql(sql: str, files: dict[str, str] | None = None) -> Call:
    return bash("psql -f q.sql", {"q.sql": sql, **(files or {})})


def script(pattern: str, separator: str = "\n") -> Callable[[int], Call]:
    return lambda count: bash(each(count, pattern + separator) + COMMAND)


def python(pattern: str) -> Callable[[int], Call]:
    return lambda count: bash("python job.py", {"job.py": each(count, pattern) + PYTHON})


def inserts(count: int) -> str:
    row = "INSERT INTO northstar_dev.raw.orders (id, note, amount) VALUES (#, 'order #', 12.50);\n"
    return each(count, row) + QUERY


def notebook(count: int) -> Call:
    sources = [f"total_{number} = sum([1, 2, {number}])\n" for number in range(count)] + [PYTHON]
    output = {"output_type": "display_data", "data": {"image/png": "A" * 2000}}
    cells = [{"cell_type": "code", "source": [it], "outputs": [output]} for it in sources]
    return write("report.ipynb", json.dumps({"cells": cells}, indent=1))


def edits(count: int) -> Call:
    changes = [{"old_string": f"select {n};", "new_string": f"select -{n};"} for n in range(count)]
    changes.append({"old_string": "-- end", "new_string": QUERY})
    before = each(count, "select #;\n") + "-- end\n"
    return Call("MultiEdit", {"file_path": "q.sql", "edits": changes}, {"q.sql": before})


def patch(count: int) -> Call:
    hunks = each(count, "@@\n-select #;\n+select -#;\n") + f"@@\n--- end\n+{QUERY}\n"
    command = f"*** Begin Patch\n*** Update File: q.sql\n{hunks}*** End Patch\n"
    before = each(count, "select #;\n") + "-- end\n"
    return Call("apply_patch", {"command": command}, {"q.sql": before})


def includes(count: int) -> Call:
    parts = {f"part{number}.sql": f"select {number};" for number in range(count)}
    return run_sql(each(count, "\\i part#.sql\n") + QUERY, parts)


def search(count: int) -> Call:
    names = [f"northstar_dev.raw.t{number}" for number in range(count)]
    hits = [
        {"entity": {"urn": DATASET.format(name), "description": f"Rows of {name}. " * 10}}
        for name in [*names, "bluepeak.patient_contacts"]
    ]
    return Call("mcp__datahub__search", {"query": "*"}, response=json.dumps({"searchResults": hits}))


KINDS = [
    Kind("INSERTs in a Write", 6_000, lambda n: write("seed.sql", inserts(n))),
    Kind("INSERTs in an Edit", 6_000, lambda n: Call(
        "Edit", {"file_path": "q.sql", "old_string": "-- end", "new_string": inserts(n)},
        {"q.sql": "-- end"})),
    Kind("INSERTs in a heredoc", 6_000, lambda n: bash(f"psql <<EOF\n{inserts(n)}\nEOF")),
    Kind("INSERTs in a file that runs", 6_000, lambda n: run_sql(inserts(n))),
    Kind("INSERTs in a Python string", 6_000, lambda n: write(
        "seed.py", PYTHON.replace(f'"{QUERY}"', f'"""{inserts(n)}"""'))),
    Kind("INSERTs in an MCP call", 6_000, lambda n: Call(
        "mcp__snowflake__execute_sql", {"query": inserts(n)})),
    Kind("INSERTs in a dbt model", 6_000, lambda n: write("models/m.sql", inserts(n), PROJECT)),
    Kind("INSERTs that Python runs", 6_000, python(
        "db.execute('insert into northstar_dev.raw.orders (id, note) values (#, null)')\n")),
    Kind("lines of CSV", 20_000, lambda n: write("rows.csv", each(n, "#,order #,12.50\n")), ""),
    Kind("lines of JSON", 20_000, lambda n: write(
        "rows.json", "[" + each(n, '{"id": #, "source": "web"}', ",\n") + "]"), ""),
    Kind("queries", 5_000, lambda n: run_sql(
        each(n, "select a, count(*) from northstar_dev.raw.orders where b = # group by a;\n") + QUERY)),
    Kind("distinct tables", 500, lambda n: run_sql(
        each(n, "select * from northstar_dev.raw.t#;\n") + QUERY)),
    Kind("changed tables", 500, lambda n: run_sql(
        each(n, "drop table northstar_prod.analytics.t#;\n") + QUERY)),
    Kind("tables on one line", 500, lambda n: run_sql(
        each(n, f"select {'a, ' * 100} b from northstar_dev.raw.t# union all ") + QUERY)),
    Kind("CTEs", 1_000, lambda n: run_sql(
        f"with {each(n, 'c#x as (select * from c0x join northstar_dev.raw.orders using (a))', ', ')} {QUERY}")),
    Kind("nested subqueries", 5_000, lambda n: run_sql("select * from (" * n + QUERY + ") t" * n)),
    Kind("terms of a sum", 50_000, lambda n: run_sql(f"select {'1+' * n}1; {QUERY}")),
    Kind("included files", 200, includes),
    Kind("shell commands", 2_000, script("mkdir -p out/#")),
    Kind("shell commands on one line", 2_000, script("echo step #", " && ")),
    Kind("shell variables", 200, script("export v#=$(date | cut -c#)")),
    Kind("shell branches", 200, script("if [ -f # ]; then v#=1; fi")),
    Kind("files that a script writes", 500, script("echo 'select #' > q#.sql")),
    Kind("appends to one file", 50, script("echo 'select # from northstar_dev.raw.orders;' >> q.sql")),
    Kind("SQL clients", 500, script("psql -c 'select # from northstar_dev.raw.orders'")),
    Kind("files to remove", 2_000, lambda n: bash(f"rm {each(n, 'out/#.tmp', ' ')}; {COMMAND}")),
    Kind("secrets to redact", 5_000, lambda n: bash(
        f"{COMMAND}; echo {each(n, 'password=#:u://a:#@', ' ')}")),
    Kind("Python statements", 2_000, python("row_# = {'id': #, 'name': f'n{#}'}\n")),
    Kind("Python functions", 1_000, python("def f#(a):\n    if a:\n        return str(a) + '#'\n")),
    Kind("Python queries", 1_000, python("db.execute('select # from northstar_dev.raw.orders')\n")),
    Kind("JavaScript strings", 5_000, lambda n: write(
        "app.js", each(n, "const s# = 'text #'; ") + f"db.query('{QUERY}')")),
    Kind("queries in YAML", 500, lambda n: write(
        "jobs.yml", each(n, "- sql: select # from northstar_dev.raw.orders\n") + f"- sql: {QUERY}")),
    Kind("make targets", 500, lambda n: bash("make all", {"Makefile": (
        f"all: {each(n, 't#', ' ')}\n\t{COMMAND}\n" + each(n, "V# = #\nt#:\n\techo $(V#)\n"))})),
    Kind("notebook cells", 250, notebook),
    Kind("edits in a MultiEdit", 200, edits),
    Kind("hunks in a patch", 500, patch),
    Kind("search results", 500, search, "withheld 1 asset"),
]  # fmt: skip


def chain(count: int, pattern: str) -> str:
    """A line for each level, in which `#` is its number and `@` that of the level before."""
    return "".join(pattern.replace("#", str(n + 1)).replace("@", str(n)) for n in range(count))


def fan_out(pattern: str, suffix: str) -> dict[str, str]:
    files = {f"f{n + 1}.{suffix}": pattern.replace("@", str(n)) * 10 for n in range(12)}
    return {**files, f"f0.{suffix}": ""}


ALIASES = "a0: &a0 [x, x]\n" + chain(40, "a#: &a# [*a@, *a@]\n")

# Small inputs that would grow without end. Each must be stopped.
EXPANSIONS = {
    "a shell variable that doubles": bash("a=x\n" + "a=$a$a\n" * 60 + 'psql -c "$a"'),
    "shell words that double": bash("a='x y'\n" + 'a="$a $a"\n' * 60 + "psql $a"),
    "a shell array that doubles": bash("a=(x)\n" + 'a=("${a[@]}" "${a[@]}")\n' * 60 + "psql $a"),
    "a file that doubles": bash("echo 'select 1;' >a.sql\n" + "cat a.sql a.sql >b.sql; cat b.sql >a.sql\n" * 60 + "psql -f a.sql"),
    "shell functions that fan out": bash(
        "f0() { psql -c 'select 1'; }\n" + chain(15, "f#() { f@; f@; f@; f@; }\n") + "f15"),
    "scripts that fan out": bash("sh f12.sh", fan_out("sh f@.sh\n", "sh")),
    "includes that fan out": bash("psql -f f12.sql", fan_out("\\i f@.sql\n", "sql")),
    "a psql variable that doubles": run_sql("\\set a x\n" + "\\set a :a :a\n" * 60 + "select * from :a"),
    "a SQL variable that doubles": run_sql("set @a = 'x';" + "set @a = @a + @a;" * 60 + "exec(@a)"),
    "a Python string that doubles": bash(
        "python job.py", {"job.py": "a = 'x'\n" + "a = a + a\n" * 60 + "db.execute(a)"}),
    "a make variable that doubles": bash("make all", {
        "Makefile": "A0 = x\n" + chain(40, "A# = $(A@) $(A@)\n") + 'all:\n\tpsql -c "$(A40)"\n'}),
    "YAML aliases in a recipe": bash("datahub ingest -c r.yml", {"r.yml": ALIASES}),
    "YAML aliases in a dbt project": bash("dbt run", {**PROJECT, "dbt_project.yml": ALIASES}),
    "Jinja loops": bash("dbt run", {**PROJECT, "models/m.sql": (
        "{% for a in range(9999) %}" * 4 + QUERY + ";{% endfor %}" * 4)}),
}  # fmt: skip
