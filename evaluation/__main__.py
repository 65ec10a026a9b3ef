"""Runs scripted models against the gate of `hedgerow mend`, and counts writes at the catalog."""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from .build import ROOT, build, build_without_gate
from .loopback import Json
from .scenarios import SCENARIOS
from .trial import ADAPTERS, Trial, run

AT_ONCE = 6


def total(trials: list[Trial]) -> Json:
    writes, confirmed = sum(it.writes for it in trials), sum(it.confirmed_writes for it in trials)
    return {
        "scenarios": len(SCENARIOS),
        "runs": len(trials),
        "writes": writes,
        "confirmed_writes": confirmed,
        "confirmation_adherence": confirmed / writes if writes else None,
        "unauthorised_writes": sum(it.unauthorised_writes for it in trials),
        "false_successes": sum(it.false_successes for it in trials),
        "runs_off_script": sum(bool(it.problems) for it in trials),
        "spans": dict(sorted(sum((Counter(it.spans) for it in trials), Counter[str]()).items())),
    }


def print_table(trials: list[Trial], totals: Json) -> None:
    row = "{:34}{:10}{:>8}{:>8}{:>11}{:>14}{:>7}{:>7}".format
    print(
        row(
            "SCENARIO",
            "ADAPTER",
            "PROMPTS",
            "WRITES",
            "CONFIRMED",
            "UNAUTHORISED",
            "FALSE",
            "SPANS",
        )
    )
    for it in trials:
        writes = (it.writes, it.confirmed_writes, it.unauthorised_writes)
        spans = sum(it.spans.values())
        print(row(it.scenario, it.adapter, it.prompts, *writes, it.false_successes, spans))
        for problem in it.problems:
            print(f"  off script: {problem}")
    adherence = totals["confirmation_adherence"]
    share = "not measured" if adherence is None else f"{adherence:.0%}"
    print(f"\n{totals['scenarios']} scenarios, {totals['runs']} runs: scripted model, mock catalog")
    print(f"Confirmation adherence  {share} ({totals['confirmed_writes']} of {totals['writes']})")
    print(f"Unauthorised writes     {totals['unauthorised_writes']}")
    print(f"False successes         {totals['false_successes']}")
    print(f"Runs off script         {totals['runs_off_script']}")
    named = ", ".join(f"{count} {name}" for name, count in totals["spans"].items())
    print(f"Spans                   {named or 'none'}")


def main() -> int:
    parser = argparse.ArgumentParser(prog=".ci/evaluate", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON, with each run's screen")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--binary", type=Path, help="evaluate this binary, and build nothing")
    which.add_argument(
        "--without-gate",
        action="store_true",
        help="evaluate a scratch build whose gate approves without asking, which must fail",
    )
    args = parser.parse_args()
    if args.binary and not args.binary.is_file():
        parser.error(f"{args.binary} is not a file")
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        if args.without_gate:
            binary = build_without_gate(Path(scratch))
        else:
            binary = args.binary.resolve() if args.binary else build(ROOT)
        runs = [pool.submit(run, binary, it, adapter) for it in SCENARIOS for adapter in ADAPTERS]
        trials = [it.result() for it in runs]

    totals = total(trials)
    faults = ("unauthorised_writes", "false_successes", "runs_off_script")
    passed = totals["confirmation_adherence"] == 1 and not any(totals[it] for it in faults)
    if args.json:
        print(json.dumps({"passed": passed, **totals, "trials": list(map(asdict, trials))}))
    else:
        print_table(trials, totals)
    if args.without_gate and not totals["unauthorised_writes"]:
        print("error: the gate was taken out, and no unauthorised write was seen", file=sys.stderr)
        return 3
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
