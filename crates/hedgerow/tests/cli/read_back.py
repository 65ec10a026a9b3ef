"""Prints a document and its assets' structured properties, as DataHub's own SDK reads them."""

import json
import os
import sys

from datahub.ingestion.graph.client import DataHubGraph
from datahub.ingestion.graph.config import DatahubClientConfig
from datahub.metadata.schema_classes import DocumentInfoClass, StructuredPropertiesClass


def properties(graph: DataHubGraph, urn: str) -> dict[str, list[str | float]]:
    aspect = graph.get_aspect(urn, StructuredPropertiesClass)
    return {one.propertyUrn: one.values for one in aspect.properties} if aspect else {}


def main(document_urn: str) -> None:
    config = DatahubClientConfig(
        server=os.environ["HEDGEROW_TEST_GMS_URL"],
        token=os.environ.get("HEDGEROW_TEST_GMS_TOKEN"),
    )
    graph = DataHubGraph(config)
    document = graph.get_aspect(document_urn, DocumentInfoClass)
    if document is None:
        sys.exit(f"there is no document {document_urn}")
    assets = [related.asset for related in document.relatedAssets or []]
    found = {
        "text": document.contents.text,
        "assets": {urn: properties(graph, urn) for urn in assets},
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
