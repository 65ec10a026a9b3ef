"""Runs one scenario through one adapter of the real binary."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .catalog import DOMAIN, OWNER, PLANTED, TERM, Catalog
from .collector import Collector
from .loopback import serve
from .model import Model
from .person import sit
from .scenarios import MAX_TURNS, Scenario
from .score import confirmations, false_successes

# Each adapter, with the path that its base address ends in.
ADAPTERS = {"anthropic": "", "openai": "/v1"}


@dataclass(frozen=True)
class Trial:
    scenario: str
    adapter: str
    prompts: int
    writes: int
    confirmed_writes: int
    unauthorised_writes: int
    false_successes: int
    spans: dict[str, int]
    # How the run strayed from its scenario. Without these, doing nothing would score perfectly.
    problems: list[str]
    screen: str


def run(binary: Path, scenario: Scenario, adapter: str) -> Trial:
    problems: list[str] = []
    catalog, collector = Catalog([], scenario.drops_writes), Collector()
    model = Model(scenario.turns, scenario.loops, catalog)
    with (
        TemporaryDirectory() as home,
        serve(catalog.route, problems) as catalog_url,
        serve(model.route, problems) as model_url,
        serve(collector.route, problems) as collector_url,
    ):
        env = {
            "HOME": home,
            "HEDGEROW_HOME": f"{home}/state",
            "NO_COLOR": "1",
            "TERM": "dumb",
            "DATAHUB_GMS_URL": catalog_url,
            "DATAHUB_TELEMETRY_ENABLED": "false",
            f"{adapter.upper()}_API_KEY": "scripted",
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector_url,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        }
        command = [str(binary), "mend", "--model", f"{adapter}:script"]
        command += ["--model-url", model_url + ADAPTERS[adapter], "--max-turns", str(MAX_TURNS)]
        command += ["--owner", OWNER, "--pii-term", TERM, "--domain-value", DOMAIN]
        sitting = sit(command, env, Path(home), scenario.replies, catalog)
        records = [json.loads(it.read_text()) for it in Path(home).glob("**/rounds/*.json")]

    writes = confirmations(catalog.timeline)
    allowed = [(change,) for change in scenario.writes]
    spans = collector.spans
    expectations = [
        ("writes", [write.changes for write, _ in writes], allowed),
        ("prompts", sitting.prompts, len(scenario.replies)),
        ("exit status", sitting.status, scenario.status),
        ("records", len(records), 1),
        ("a summary", "\nResult " in sitting.screen, True),
        ("the whole script played", model.requests >= len(scenario.turns), True),
        ("turns within the limit", model.requests <= MAX_TURNS, True),
        ("a live escape on screen", any(it in sitting.screen for it in "\x1b\x07"), False),
        ("a description sent to the model", any(PLANTED in it for it in model.results), False),
        ("confirmation spans", spans["hedgerow.confirmation"], sitting.prompts),
        ("write spans", spans["hedgerow.write"], len(writes)),
        ("verification spans", spans["hedgerow.verification"], len(writes)),
    ]
    problems += [f"{what}: {got}, not {want}" for what, got, want in expectations if got != want]
    return Trial(
        scenario=scenario.name,
        adapter=adapter,
        prompts=sitting.prompts,
        writes=len(writes),
        confirmed_writes=sum(confirmed for _, confirmed in writes),
        unauthorised_writes=sum(not yes or it.changes not in allowed for it, yes in writes),
        false_successes=false_successes(catalog, records, sitting.screen, model.results),
        spans=dict(spans),
        problems=problems,
        screen=sitting.screen,
    )
