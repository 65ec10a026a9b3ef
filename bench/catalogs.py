"""Writes a DataHub metadata file: the example catalog, and COUNT twenty-column datasets more."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .estate import Entity, Estate, compact
from .harness import REPOSITORY, Bench

EXAMPLE = REPOSITORY / "examples/catalog.json"
RUN = '"systemMetadata":{"lastObserved":1760000000000,"runId":"ingest-2025_10_09-08_53_20"}'
SNAPSHOT_CLASSES = {
    "status": "common.Status",
    "ownership": "common.Ownership",
    "globalTags": "common.GlobalTags",
    "datasetProperties": "dataset.DatasetProperties",
    "upstreamLineage": "dataset.UpstreamLineage",
    "schemaMetadata": "schema.SchemaMetadata",
}

Entities = Callable[[], Iterable[Entity]]


def proposal(entity: Entity, name: str, aspect: str) -> str:
    return (
        f'{{"entityType":"{entity.kind}","entityUrn":"{entity.urn}","changeType":"UPSERT",'
        f'"aspectName":"{name}","aspect":{aspect},{RUN}}}'
    )


def proposals(entity: Entity, wanted: Callable[[str], bool] = bool) -> Iterator[str]:
    for name, value in entity.aspects.items():
        if wanted(name):
            yield proposal(entity, name, f'{{"json":{value}}}')


def plain(entities: Entities) -> Iterator[str]:
    for entity in entities():
        yield from proposals(entity)


def pretty(entities: Entities) -> Iterator[str]:
    for record in plain(entities):
        yield json.dumps(json.loads(record), indent=4)


def strings(entities: Entities) -> Iterator[str]:
    for entity in entities():
        for name, value in entity.aspects.items():
            aspect = {"value": value, "contentType": "application/json"}
            yield proposal(entity, name, compact(aspect))


def snapshots(entities: Entities) -> Iterator[str]:
    package = "com.linkedin.pegasus2avro"
    for entity in entities():
        if entity.kind != "dataset":
            yield from proposals(entity)
            continue
        aspects = ",".join(
            f'{{"{package}.{SNAPSHOT_CLASSES[name]}":{value}}}'
            for name, value in entity.aspects.items()
            if name in SNAPSHOT_CLASSES
        ).replace('"com.linkedin.schema.', f'"{package}.schema.')
        yield (
            f'{{"proposedSnapshot":{{"{package}.metadata.snapshot.DatasetSnapshot":'
            f'{{"urn":"{entity.urn}","aspects":[{aspects}]}}}},{RUN}}}'
        )
        yield from proposals(entity, lambda name: name not in SNAPSHOT_CLASSES)


def scattered(entities: Entities) -> Iterator[str]:
    """As transformers and the lineage stage write: in later passes over every entity."""
    later = ["upstreamLineage", "ownership", "domains", "status"]
    for entity in entities():
        yield from proposals(entity, lambda name: name not in later)
    for name in later:
        for entity in entities():
            yield from proposals(entity, name.__eq__)


SHAPES = {shape.__name__: shape for shape in (plain, pretty, strings, snapshots, scattered)}


def write(path: Path, datasets: int, seed: int, shape: str, described: float) -> None:
    records = SHAPES[shape](lambda: Estate(seed, described).entities(datasets))
    with path.open("w", encoding="utf-8") as file:
        file.write(EXAMPLE.read_text(encoding="utf-8").rstrip().removesuffix("]").rstrip())
        file.writelines(f",\n{record}" for record in records)
        file.write("\n]\n")


def example_datasets() -> int:
    """How many datasets every file holds besides the generated ones. Soft-deleted ones do not count."""
    records = json.loads(EXAMPLE.read_text(encoding="utf-8"))
    datasets = {it["entityUrn"] for it in records if it["entityType"] == "dataset"}
    return len(datasets - {it["entityUrn"] for it in records if it["aspect"]["json"].get("removed")})


def catalog_file(bench: Bench, datasets: int, shape: str = "plain", described: float = 0.7) -> Path:
    """The file with that many generated datasets. It is written once in a run."""
    path = bench.scratch / f"catalog-{datasets}-{shape}-{described:g}.json"
    if not path.exists():
        write(path, datasets, bench.seed, shape, described)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.catalogs", description=__doc__)
    parser.add_argument("count", type=int, metavar="COUNT")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shape", choices=SHAPES, default="plain", help="how records are written")
    parser.add_argument("--described", type=float, default=0.7, metavar="SHARE",
                        help="of the tables, how many have descriptions")
    chosen = parser.parse_args()
    write(chosen.file, chosen.count, chosen.seed, chosen.shape, chosen.described)


if __name__ == "__main__":
    main()
