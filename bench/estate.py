"""A seeded, made-up estate of many clients' warehouses, as the aspects that ingestion reads."""

import hashlib
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

COLUMNS = 20
TABLES_PER_SCHEMA = 50
CLIENTS = 40
PLATFORMS = ["snowflake", "bigquery", "snowflake", "postgres", "databricks", "redshift", "mssql"]
SCHEMAS = ["raw", "staging", "core", "marts", "reporting"]
RECURRING = ["orders", "customers", "events", "products", "invoices", "payments", "users"]
AREAS = ["sales", "supply", "ledger", "people", "growth", "care", "risk", "web", "stores"]
NOUNS = [
    "account", "basket", "campaign", "claim", "contract", "delivery", "device", "discount",
    "invoice", "order", "partner", "plan", "refund", "region", "session", "supplier", "ticket",
]
PREFIXES = ["stg", "dim", "fct", "int", "agg", "snap"]
MEASURES = {
    "id": "String", "code": "String", "status": "String", "type": "String", "amount": "Number",
    "count": "Number", "rate": "Number", "created_at": "Time", "updated_at": "Time",
    "is_active": "Boolean",
}
PERSONAL = ["email", "phone_number", "first_name", "last_name", "date_of_birth", "home_address"]
NATIVE = {"String": "VARCHAR(256)", "Number": "NUMBER(38,0)", "Time": "TIMESTAMP", "Boolean": "BOOLEAN"}
STAMP = {"time": 1760000000000, "actor": "urn:li:corpuser:ingestion"}
PII = {"tags": [{"tag": "urn:li:tag:PII"}]}

compact = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Entity:
    """`aspects` holds each value as compact JSON, so that columns are encoded only once."""

    urn: str
    aspects: dict[str, str]

    @property
    def kind(self) -> str:
        return self.urn.split(":")[2]


def entity(urn: str, **aspects: object) -> Entity:
    return Entity(urn, {name: compact(value) for name, value in aspects.items()})


@dataclass(frozen=True)
class Database:
    client: str
    domain: str
    platform: str
    name: str
    env: str

    def container(self, schema: str | None = None) -> str:
        key = f"{self.platform}/{self.name}/{schema}".encode()
        return f"urn:li:container:{hashlib.sha256(key).hexdigest()[:32]}"


def column(name: str, kind: str, *, described: bool, tagged: bool = False) -> str:
    description = f"The {name.replace('_', ' ')}, as the source system last reported it."
    return compact({
        "fieldPath": name,
        "nullable": True,
        **({"description": description} if described else {}),
        "type": {"type": {f"com.linkedin.schema.{kind}Type": {}}},
        "nativeDataType": NATIVE[kind],
        "recursive": False,
        **({"globalTags": PII} if tagged else {}),
        "isPartOfKey": False,
    })


class Estate:
    """Each database has a production and a development copy, with the same tables."""

    def __init__(self, seed: int, described: float) -> None:
        self.seed = seed
        self.described = described
        self.random = random.Random(seed)
        self.plain = {
            described: [
                column(f"{noun}_{measure}", kind, described=described)
                for noun in NOUNS
                for measure, kind in MEASURES.items()
            ]
            for described in (False, True)
        }

    def entities(self, datasets: int) -> Iterator[Entity]:
        """`datasets` datasets, and the domains, people, containers and dashboards around them."""
        for found in self.endless():
            if datasets == 0:
                return
            datasets -= found.kind == "dataset"
            yield found

    def endless(self) -> Iterator[Entity]:
        for number in count():
            turn, seat = divmod(number, CLIENTS)
            client = f"client{seat:02}" if seat else "northstar"
            domain = f"urn:li:domain:{client if seat else 'northstar-commerce'}"
            if turn == 0:
                if seat:
                    yield entity(domain, domainProperties={"name": client.title()})
                for person in range(5):
                    info = {"active": True, "displayName": f"{client} engineer {person}"}
                    yield entity(f"urn:li:corpuser:{client}-{person}", corpUserInfo=info)
            platform = PLATFORMS[(seat + turn) % len(PLATFORMS)]
            stem = f"{client}_{AREAS[turn % len(AREAS)]}{turn // len(AREAS) or ''}"
            for env in ("PROD", "DEV"):
                name = f"{stem}_{env.lower()}"
                yield from self.database(Database(client, domain, platform, name, env), stem)

    def database(self, database: Database, stem: str) -> Iterator[Entity]:
        names = random.Random(f"{self.seed}/{stem}")
        yield self.container(database, None)
        upstream: list[str] = []
        for schema in SCHEMAS:
            yield self.container(database, schema)
            urns = [
                f"urn:li:dataset:(urn:li:dataPlatform:{database.platform},"
                f"{database.name}.{schema}.{table},{database.env})"
                for table in islice(table_names(names), TABLES_PER_SCHEMA)
            ]
            for urn in urns:
                yield self.dataset(urn, database, schema, upstream)
            upstream = urns
        if database.env == "PROD":
            for area in AREAS[:5]:
                info = {
                    "title": f"{stem} {area}".title(),
                    "description": "",
                    "datasets": self.random.sample(upstream, 3),
                    "lastModified": {"created": STAMP, "lastModified": STAMP},
                }
                urn = f"urn:li:dashboard:(looker,{stem}_{area})"
                yield entity(urn, dashboardInfo=info, domains={"domains": [database.domain]})

    def container(self, database: Database, schema: str | None) -> Entity:
        properties = {"platform": database.platform, "env": database.env, "database": database.name}
        made = entity(
            database.container(schema),
            containerProperties={
                "customProperties": properties | ({"schema": schema} if schema else {}),
                "name": schema or database.name,
                "env": database.env,
            },
            status={"removed": False},
            dataPlatformInstance={"platform": f"urn:li:dataPlatform:{database.platform}"},
            subTypes={"typeNames": ["Schema" if schema else "Database"]},
        )
        if schema:
            made.aspects["container"] = compact({"container": database.container()})
        elif self.random.random() < 0.7:
            made.aspects["domains"] = compact({"domains": [database.domain]})
        return made

    def dataset(self, urn: str, database: Database, schema: str, upstream: list[str]) -> Entity:
        chance = self.random.random
        name = urn.split(",")[1]
        table = name.rpartition(".")[2]
        platform = f"urn:li:dataPlatform:{database.platform}"
        properties = {"customProperties": {}, "name": table, "qualifiedName": name, "tags": []}
        if chance() < self.described:
            properties["description"] = f"One row for each of {table}, loaded nightly into {schema}."
        parents = [database.container(), database.container(schema)]
        aspects: dict[str, object] = {
            "container": {"container": parents[1]},
            "status": {"removed": False},
            "datasetProperties": properties,
            "dataPlatformInstance": {"platform": platform},
            "subTypes": {"typeNames": ["View" if schema == "staging" else "Table"]},
            "browsePathsV2": {"path": [{"id": parent, "urn": parent} for parent in parents]},
        }
        if chance() < 0.9:
            aspects["domains"] = {"domains": [database.domain]}
        if chance() < 0.85:
            owner = f"urn:li:corpuser:{database.client}-{self.random.randrange(5)}"
            owners = [{"owner": owner, "type": "TECHNICAL_OWNER"}]
            aspects["ownership"] = {"owners": owners, "lastModified": STAMP}
        if upstream and chance() < 0.8:
            inputs = self.random.sample(upstream, self.random.randint(1, 3))
            edges = [{"auditStamp": STAMP, "dataset": one, "type": "TRANSFORMED"} for one in inputs]
            aspects["upstreamLineage"] = {"upstreams": edges}
        if chance() < 0.05:
            aspects["globalTags"] = PII
        if chance() < 0.01:
            note = "No longer loaded."
            aspects["deprecation"] = {"deprecated": True, "note": note, "actor": STAMP["actor"]}
        made = entity(urn, **aspects)
        made.aspects["schemaMetadata"] = (
            f'{{"schemaName":"{name}","platform":"{platform}","version":0,"hash":"",'
            '"platformSchema":{"com.linkedin.schema.MySqlDDL":{"tableSchema":""}},'
            f'"fields":[{",".join(self.columns())}]}}'
        )
        return made

    def columns(self) -> list[str]:
        chance = self.random.random
        described = chance() < self.described
        personal = [
            column(name, "String", described=described, tagged=chance() < 0.8)
            for name in (self.random.sample(PERSONAL, 2) if chance() < 0.15 else [])
        ]
        return self.random.sample(self.plain[described], COLUMNS - len(personal)) + personal


def table_names(names: random.Random) -> Iterator[str]:
    seen = set(recurring := names.sample(RECURRING, 3))
    yield from recurring
    while True:
        name = f"{names.choice(PREFIXES)}_{names.choice(NOUNS)}_{names.choice(NOUNS)}s"
        if name not in seen:
            seen.add(name)
            yield name
