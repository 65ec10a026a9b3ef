"""Kinds of read that make a server's client work hard, and a catalog with twenty tables of each."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from .catalogs import EXAMPLE, proposals
from .estate import NOUNS, PII, STAMP, Entity, compact, entity

MOST_TABLES = 20
OURS = {"domains": ["urn:li:domain:northstar-commerce"]}
A_PART_OF_OURS = {"domains": ["urn:li:domain:northstar-marketing"]}
THEIRS = {"domains": ["urn:li:domain:bluepeak-health"]}
#: Each is a kind of the next, and the policy protects the last.
TERMS = [f"urn:li:glossaryTerm:{name}" for name in ("WorkEmail", "Email", "PersonalData")]
TABLES = [f"{NOUNS[n % len(NOUNS)]}_log{n}" for n in range(MOST_TABLES)]


@dataclass(frozen=True)
class Read:
    kind: str
    #: The tables take their names from these in turn, with a table of the catalog for `{}`.
    patterns: list[str]
    #: The rule that stops it, if any does.
    rule: str = ""
    flags: str = ""

    def command(self, count: int) -> str:
        turns = (self.patterns[n % len(self.patterns)].format(TABLES[n]) for n in range(count))
        return f"snowsql {self.flags} -q 'select * from {', '.join(turns)}'"


READS = [
    Read("our own tables", ["ours.s.{}"]),
    Read("partial names", ["{}"], flags="-d ours -s s"),
    Read("domains from a container, under a parent domain", ["inherits.s0.{}"]),
    Read("domains from a sibling", ["twins.s.{}"]),
    Read("domains from a sibling that they do not name", ["unaware.s.{}"]),
    Read(
        "uncatalogued names, in a database of 600 tables", ["inherits.new.{}", "inherits.s0.new_{}"]
    ),
    Read("another client's tagged tables", ["theirs.s.{}"], "ZR-001"),
    Read("another client's tables, two terms below a protected one", ["termed.s.{}"], "ZR-001"),
    Read("another client's tables, under a default database", ["flat.{}"], "ZR-001", "-d ours"),
    Read("deprecated tables", ["old.s.{}"], "ZR-006"),
    Read(
        "a mix of these", ["termed.s.{}", "inherits.new.{}", "unaware.s.{}", "old.s.{}"], "ZR-001"
    ),
]


def urn(name: str, platform: str = "snowflake") -> str:
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"


def table(name: str, email: dict[str, object] | None = None, **aspects: object) -> Entity:
    noun = name.rpartition(".")[2].partition("_")[0]
    text = {"type": {"type": {"com.linkedin.schema.StringType": {}}}, "nativeDataType": "TEXT"}
    fields = [{"fieldPath": f"{noun}_part{n}", **text} for n in range(19)]
    schema = {
        "schemaName": name,
        "platform": "urn:li:dataPlatform:snowflake",
        "version": 0,
        "hash": "",
        "platformSchema": {"com.linkedin.schema.MySqlDDL": {"tableSchema": ""}},
        "fields": [*fields, {"fieldPath": f"{noun}_email", **text, **(email or {})}],
    }
    return entity(urn(name), datasetProperties={"name": name}, schemaMetadata=schema, **aspects)


def entities() -> Iterator[Entity]:
    for term, broader in pairwise(TERMS):
        yield entity(term, glossaryRelatedTerms={"isRelatedTerms": [broader]})
    database = "urn:li:container:inherits"
    yield entity(database, containerProperties={"name": "inherits"}, domains=A_PART_OF_OURS)
    for number in range(30):
        schema = f"{database}-s{number}"
        yield entity(
            schema, containerProperties={"name": f"s{number}"}, container={"container": database}
        )
        yield from (
            table(f"inherits.s{number}.{it}", container={"container": schema}) for it in TABLES
        )
    for name in TABLES:
        yield table(f"ours.s.{name}", domains=OURS)
        yield table(f"theirs.s.{name}", {"globalTags": PII}, domains=THEIRS)
        yield table(f"flat.{name}", {"globalTags": PII}, domains=THEIRS)
        terms = {"terms": [{"urn": TERMS[0]}], "auditStamp": STAMP}
        yield table(f"termed.s.{name}", {"glossaryTerms": terms}, domains=THEIRS)
        notice = {
            "deprecated": True,
            "note": "",
            "actor": STAMP["actor"],
            "replacement": urn(f"inherits.s1.{name}"),
        }
        yield table(f"old.s.{name}", domains=OURS, deprecation=notice)
        for twin in (f"twins.s.{name}", f"unaware.s.{name}"):
            made, model = table(twin), urn(f"model_of_{twin}", "dbt")
            if twin.startswith("twins"):
                made.aspects["siblings"] = compact({"siblings": [model], "primary": False})
            yield made
            yield entity(
                model, siblings={"siblings": [made.urn], "primary": True}, domains=A_PART_OF_OURS
            )


def write_catalog(path: Path) -> None:
    records = [json.dumps(record) for record in json.loads(EXAMPLE.read_text(encoding="utf-8"))]
    records += (record for made in entities() for record in proposals(made))
    path.write_text("[\n" + ",\n".join(records) + "\n]\n", encoding="utf-8")
