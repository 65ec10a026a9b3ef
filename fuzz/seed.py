"""Makes a target's first inputs from our own tests, and its dictionary from the code under test.

Usage: seed.py TARGET FOLDER
"""

import hashlib
import json
import random
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

CRATES = Path(__file__).resolve().parent.parent / "crates"
LONGEST_INPUT = 1024
STRING = re.compile(r'"((?:[^"\\]|\\.)*)"', re.DOTALL)
PUNCTUATION = ["\n", "\r\n", "\t", "é", "''", "$(", "${", "$((", "<<", "/*", "*/", "-- ", "$$"]


def texts(pattern: str) -> Iterator[str]:
    return (path.read_text() for path in sorted(CRATES.glob(pattern)))


def calls() -> Iterator[dict[str, Any]]:
    for text in texts("hedgerow/tests/corpus/v*.jsonl"):
        for line in text.replace("{workspace}", "/hedgerow-fuzz/workspace").splitlines():
            case = json.loads(line)
            yield {key: case[key] for key in ("tool_name", "tool_input")}


def cases(pattern: str) -> Iterator[str]:
    """The inputs in the tests' tables, whose rows are `input => result`."""
    for text in texts(pattern):
        for row in re.findall(r"^ *(.+) =>", text, re.MULTILINE):
            yield row.replace("⏎", "\n").replace("¶", "\n").replace("§", "__unknown__")


def shell() -> Iterator[str]:
    for call in calls():
        given = call["tool_input"]
        if "command" in given:
            yield f"{call['tool_name']}\n{given['command']}"
        elif "content" in given and "file_path" in given:
            name = Path(given["file_path"]).name
            yield f"{'python' if name.endswith('.py') else name}\n{given['content']}"
    yield from (f"Bash\n{case}" for case in cases("hedgerow-extract/tests/extract/[bcfrst]*.rs"))
    yield from (f"python\n{case}" for case in cases("hedgerow-extract/tests/extract/python.rs"))
    for frame in ("child", "quoted", "pwsh", "PowerShell"):
        yield f'{frame}\n$t = "s.t"; psql -c "table $t"'
    yield "psql\n\\set t s.t\n\\copy :t to 'a.csv'\nselect 1 \\gexec"
    yield "notebook\n%sql select * from s.t\n!psql -c 'table {name}'"
    yield "make\nT ?= $(subst a,b,s.a)\nall: b.o\n\tpsql -c 'table $(T)'\n%.o:\n\techo $@ $<"
    yield "just\nt := 's.t'\nall a='b': other\n  psql -c 'table {{t}}'\nother:\n  ls"
    yield "sed\n1,$s/\\(s\\)\\.[a-z]*/\\1.&/g;/x/d;2a text"
    yield 'jq\n.hooks.a += [{"b": 1}] | del(.c, .["d"][0])'


def sql() -> Iterator[str]:
    return (case.replace(": ", "\n", 1) for case in cases("hedgerow-sql/tests/sql/*.rs"))


def names() -> Iterator[str]:
    catalog = (CRATES.parent / "examples/catalog.json").read_text()
    return iter(re.findall(r'"((?:urn:li:|\[version=)[^"]*)"', catalog))


def payload() -> Iterator[str]:
    yield from (json.dumps(json.loads(text)) for text in texts("hedgerow/tests/payloads/*/*.json"))
    yield from (json.dumps(call) for call in calls() if call["tool_name"] != "Bash")


def redaction() -> Iterator[str]:
    numbers = random.Random(1)
    for _ in range(2000):
        choices = "".join(chr(numbers.randrange(32, 127)) for _ in range(20))
        secret = numbers.choice(["a\tb", "it's \t", 'a:"\t"@c', "; select \t"])
        yield f"{choices}\n{secret}"


def file_patch() -> Iterator[str]:
    edit = "select 1\nfrom s.a;\nselect 1\n-from s.a;\n+from s.b;\n-- note\n+drop table s.c;\n"
    yield from (f"{style}\n{edit}" for style in ("unified", "codex"))
    yield "raw\n--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +1,2 @@\n select 1\n-from s.t;\n+from s.u;\n"
    yield "raw\ndiff --git a/a.sql b/b.sql\nrename from a.sql\nrename to b.sql\n"
    yield "raw\n*** Update File: a.sql\n*** Move to: b.sql\n@@ select 1\n-from s.t;\n+x\n"
    yield "raw\n*** Add File: b.sql\n+table s.u\n*** Delete File: a.sql\n"


def aspect_patch() -> Iterator[str]:
    for aspect, path, item in [
        ("globalTags", "/tags/urn:li:tag:a", {"tag": "urn:li:tag:a"}),
        ("glossaryTerms", "/terms/urn:li:glossaryTerm:a", {"urn": "urn:li:glossaryTerm:a"}),
        ("ownership", "/owners/urn:li:corpuser:a/NONE", {"owner": "urn:li:corpuser:a"}),
        ("domains", "/domainAssociations//urn:li:domain:a", {"domain": "urn:li:domain:a"}),
        ("schemaMetadata", "/fields/a/globalTags/tags/urn:li:tag:a", {"tag": "urn:li:tag:a"}),
        ("datasetProperties", "/customProperties/a~1b", "c"),
    ]:
        add = json.dumps([{"op": "add", "path": path, "value": item}])
        keyed = {"arrayPrimaryKeys": {"tags": ["tag"]}, "patch": [{"op": "remove", "path": path}]}
        yield from (f"{aspect}\n{add}", f"{aspect}\n{add}\n{json.dumps(keyed)}")


def laptop_files() -> Iterator[tuple[str, str]]:
    for text in texts("hedgerow/tests/laptops/*.txtar"):
        parts = re.split(r"^-- (.+) --\n", text, flags=re.MULTILINE)
        yield from zip(parts[1::2], (body[:900] for body in parts[2::2]), strict=True)


def settings() -> Iterator[str]:
    for name, body in laptop_files():
        yield from (f"{ending}\n{body}" for ending in {Path(name).name, "/".join(name.split("/")[-2:])})
    yield "clients.yaml\nversion: 1\nclients:\n  - id: a\n    folders: [/a]\n    connections:\n      - at: s3://b\n"


def sources() -> Iterator[str]:
    return (body for name, body in laptop_files() if name.endswith((".py", ".sql")))


# Each target's inputs, and the code whose strings are its words.
TARGETS: dict[str, tuple[Callable[[], Iterator[str]], list[str]]] = {
    "aspect_patch": (aspect_patch, ["catalog/src/aspects/*"]),
    "file_patch": (file_patch, ["extract/src/**/*patch", "sql/src/keywords"]),
    "logins": (settings, ["scope/src/**/*", "clients/src/profiles/*"]),
    "names": (names, ["model/src/urn", "catalog/src/names"]),
    "payload": (payload, ["hosts/src/**/*", "extract/src/tools/**/*"]),
    "redaction": (redaction, ["audit/src/redact/[acmvw]*", "sql/src/outline/*"]),
    "settings": (settings, ["clients/src/**/*", "discovery/src/text", "model/src/address"]),
    "shell": (shell, ["extract/src/**/*"]),
    "sources": (sources, ["dbt/src/scan", "extract/src/languages/python/bodies"]),
    "sql": (sql, ["sql/src/**/*"]),
}


def main(target: str, folder: Path) -> None:
    inputs, sources = TARGETS[target]
    found = (path.read_bytes() for path in CRATES.glob(f"hedgerow-fuzz/found/{target}-*"))
    for content in [*(text.encode() for text in inputs()), *found]:
        if len(content) <= LONGEST_INPUT:
            (folder / "corpus" / hashlib.sha1(content).hexdigest()).write_bytes(content)

    words = set(PUNCTUATION)
    for code in (text for source in sources for text in texts(f"hedgerow-{source}.rs")):
        for string in STRING.findall(code.replace("'\"'", "")):
            words.update(word for word in [string, *string.split()] if 0 < len(word) <= 24)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(words))
    (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in escaped))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
