"""Writes a seeded, made-up dbt project of COUNT models, and a catalog of its tables."""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .catalogs import EXAMPLE, proposals
from .estate import AREAS, MEASURES, NOUNS, entity

MODELS_IN_AN_AREA = 50
#: Sorts after every other model, so whatever stops early misses it.
PLANTED = "models/zz_adhoc/zz_shared_customers.sql"
THEIR_TABLE = "bluepeak_prod.crm.customers"
COLUMN_NAMES = [f"{noun}_{measure}" for noun in NOUNS for measure in MEASURES]

FIXED_FILES = {
    "dbt_project.yml": """\
name: northstar
version: "1.0.0"
profile: northstar
flags:
  send_anonymous_usage_stats: false
vars:
  first_day: "2020-01-01"
  statuses: [open, paid, void]
on-run-end:
  - "{{ grant_usage('reporter') }}"
models:
  northstar:
    staging: { +materialized: view, +schema: staging }
    intermediate: { +materialized: view, +schema: intermediate }
    marts: { +materialized: table, +schema: marts, +tags: [nightly] }
""",
    "profiles.yml": """\
northstar:
  target: dev
  outputs:
    dev: &dev
      type: postgres
      host: 127.0.0.1
      port: 5432
      user: analyst
      password: "{{ env_var('DBT_PASSWORD', '') }}"
      dbname: northstar_dev
      schema: dbt
    prod:
      <<: *dev
      dbname: northstar_prod
""",
    "macros/generate_schema_name.sql": """\
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ (custom_schema_name or target.schema) | trim }}
{%- endmacro %}
""",
    "macros/columns.sql": """\
{% macro tidy(column) -%}
    nullif(trim(cast({{ column }} as text)), '')
{%- endmacro %}

{% macro row_key(columns) -%}
    {{ return(adapter.dispatch('row_key', 'northstar')(columns)) }}
{%- endmacro %}

{% macro default__row_key(columns) -%}
    md5({% for column in columns %}coalesce({{ tidy(column) }}, '-')
    {%- if not loop.last %} || {% endif %}{% endfor %})
{%- endmacro %}
""",
    "macros/grants.sql": """\
{% macro grant_usage(role) -%}
    grant usage on schema {{ target.schema }} to {{ role }}
{%- endmacro %}
""",
    PLANTED: f"select customer_id, email\nfrom {THEIR_TABLE}\n",
}


@dataclass(frozen=True)
class Model:
    layer: str
    area: str
    name: str
    columns: list[str]
    #: Models, or for a staging model the table of its area's source.
    parents: list[str]

    @property
    def path(self) -> str:
        return f"models/{self.layer}/{self.area}/{self.name}.sql"


def models(count: int, seed: int) -> list[Model]:
    """Each area stages its own source, and builds on its own models and on earlier areas'."""
    chance = random.Random(seed)
    made: list[Model] = []
    for number in range(count):
        turn, seat = divmod(number, MODELS_IN_AN_AREA)
        area = f"{AREAS[turn % len(AREAS)]}{turn // len(AREAS) or ''}"
        table = f"{chance.choice(NOUNS)}_{chance.choice(NOUNS)}s_{seat}"
        columns = ["id", *chance.sample(COLUMN_NAMES, chance.randint(7, 21))]
        if seat % 5 < 2:
            made.append(Model("staging", area, f"stg_{area}__{table}", columns, [table]))
            continue
        layer, prefix = ("intermediate", "int") if seat % 5 == 2 else ("marts", "fct")
        near = made[-2 * MODELS_IN_AN_AREA :]
        parents = [it.name for it in chance.sample(near, min(len(near), chance.randint(2, 4)))]
        made.append(Model(layer, area, f"{prefix}_{area}__{table}", columns, parents))
    return made


def staging_sql(model: Model) -> str:
    columns = [
        f"{{{{ tidy('{it}') }}}} as {it}" if it.endswith("code") else it for it in model.columns
    ]
    listed = ",\n        ".join(columns)
    source = f"source('{model.area}', '{model.parents[0]}')"
    return (
        f"with source as (\n    select * from {{{{ {source} }}}}\n),\n\n"
        f"renamed as (\n    select\n        {listed}\n    from source\n"
        "    where loaded_at >= '{{ var(\"first_day\") }}'\n)\n\nselect * from renamed\n"
    )


def joining_sql(model: Model, chance: random.Random) -> str:
    kind = chance.random()
    incremental = model.layer == "marts" and kind < 0.3
    config = ""
    if incremental:
        config = "{{ config(materialized='incremental', unique_key='id', tags=['hourly']) }}\n\n"
    elif model.layer == "intermediate" and kind < 0.2:
        config = "{{ config(materialized='ephemeral') }}\n\n"
    inputs = "".join(
        f"t{n} as (\n    select * from {{{{ ref('{parent}') }}}}\n),\n\n"
        for n, parent in enumerate(model.parents)
    )
    columns = "".join(
        f"        t{chance.randrange(len(model.parents))}.{it},\n" for it in model.columns
    )
    joins = "".join(
        f"    left join t{n} on t{n}.id = t0.id\n" for n in range(1, len(model.parents))
    )
    recent = (
        "{% if is_incremental() %}\n"
        "where updated_at > (select max(updated_at) from {{ this }})\n{% endif %}\n"
    )
    return (
        f"{config}-- One row for each {model.name.rpartition('__')[2]}.\nwith {inputs}"
        f"joined as (\n    select\n{columns}"
        "        {% for status in var('statuses') -%}\n"
        "        sum(case when t0.status = '{{ status }}' then t0.amount else 0 end)\n"
        "            over (partition by t0.id) as {{ status }}_amount,\n"
        "        {% endfor -%}\n"
        f"        {{{{ row_key(['t0.id', 't0.{model.columns[1]}']) }}}} as row_key\n"
        f"    from t0\n{joins})\n\nselect * from joined\n{recent if incremental else ''}"
    )


def column_lines(model: Model, tests: dict[str, list[str]]) -> Iterator[str]:
    yield "columns:"
    for name in model.columns:
        yield f"  - name: {name}"
        yield f"    description: The {name.replace('_', ' ')}, as the source database last had it."
        if name in tests:
            yield "    data_tests:"
            yield from (f"      {line}" for line in tests[name])


def model_entry(model: Model) -> str:
    tests = {"id": ["- unique", "- not_null"]}
    lines = [f"description: One row for each {model.name}, rebuilt by the nightly job."]
    if model.layer == "marts":
        lines += ["config:", f"  meta: {{ owner: {model.area} }}", f"  tags: [{model.area}]"]
        tests[model.columns[1]] = [
            "- relationships:",
            f"    arguments: {{ to: \"ref('{model.parents[0]}')\", field: id }}",
        ]
    lines += column_lines(model, tests)
    return f"  - name: {model.name}\n" + "".join(f"    {line}\n" for line in lines)


def source_file(area: str, staged: list[Model]) -> str:
    tables = "".join(
        f"      - name: {model.parents[0]}\n"
        + "".join(f"        {line}\n" for line in column_lines(model, {"id": ["- not_null"]}))
        for model in staged
    )
    return (
        f"version: 2\nsources:\n  - name: {area}\n    database: northstar_prod\n"
        f"    schema: raw_{area}\n    tables:\n{tables}"
    )


def files(made: list[Model], seed: int) -> dict[str, str]:
    """Every other area describes each model in a file of its own. The rest share one file for
    each layer, up to ten areas to a file."""
    chance, written = random.Random(seed), dict(FIXED_FILES)
    staged: dict[str, list[Model]] = {}
    for number, model in enumerate(made):
        if model.layer == "staging":
            staged.setdefault(model.area, []).append(model)
        written[model.path] = (
            staging_sql(model) if model.layer == "staging" else joining_sql(model, chance)
        )
        turn = number // MODELS_IN_AN_AREA
        shared = f"models/{model.layer}/_models_{turn // 20}.yml"
        path = shared if turn % 2 else model.path.removesuffix("sql") + "yml"
        written[path] = written.get(path, "version: 2\nmodels:\n") + model_entry(model)
    for area, its_models in staged.items():
        written[f"models/staging/{area}/_sources.yml"] = source_file(area, its_models)
    return written


def catalog(made: list[Model]) -> str:
    """The example catalog, the sources, and each model's table in both targets."""
    tables = [(f"prod.raw_{it.area}.{it.parents[0]}", it) for it in made if it.layer == "staging"]
    tables += [(f"{env}.{it.layer}.{it.name}", it) for it in made for env in ("dev", "prod")]
    records = [json.dumps(record) for record in json.loads(EXAMPLE.read_text(encoding="utf-8"))]
    for name, model in tables:
        environment = name.partition(".")[0].upper()
        records += proposals(
            entity(
                f"urn:li:dataset:(urn:li:dataPlatform:postgres,northstar_{name},{environment})",
                datasetProperties={"name": name.rpartition(".")[2]},
                domains={"domains": ["urn:li:domain:northstar-commerce"]},
                schemaMetadata={"fields": [{"fieldPath": it} for it in model.columns]},
            )
        )
    return "[\n" + ",\n".join(records) + "\n]\n"


def write(folder: Path, catalog_file: Path, count: int, seed: int) -> list[Model]:
    """The planted model is one of `count`, and is not among those returned."""
    made = models(count - 1, seed)
    for name, content in files(made, seed).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    catalog_file.write_text(catalog(made), encoding="utf-8")
    return made


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.dbt_project", description=__doc__)
    parser.add_argument("count", type=int, metavar="COUNT")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("catalog", type=Path, metavar="CATALOG")
    parser.add_argument("--seed", type=int, default=1)
    chosen = parser.parse_args()
    write(chosen.folder, chosen.catalog, chosen.count, chosen.seed)


if __name__ == "__main__":
    main()
