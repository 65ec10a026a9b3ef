"""Counts the spans that arrive by OTLP over HTTP, as JSON."""

from collections import Counter

from .loopback import Json


class Collector:
    def __init__(self) -> None:
        self.spans: Counter[str] = Counter()

    def route(self, target: str, body: Json) -> tuple[int, Json]:
        if target != "/v1/traces":
            raise LookupError("no such route")
        for resource in body["resourceSpans"]:
            for scope in resource["scopeSpans"]:
                self.spans.update(span["name"] for span in scope["spans"])
        return 200, {}
