"""A script that speaks Anthropic's Messages API and OpenAI's Chat Completions API."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .catalog import Catalog
from .loopback import Json


@dataclass(frozen=True)
class Call:
    name: str
    # A string is sent as it is, whether or not it is JSON.
    arguments: Json | list[Json] | str
    id: str | None = None


@dataclass(frozen=True)
class Turn:
    calls: Sequence[Call] = ()
    text: str = ""
    cut_off: bool = False
    rate_limited: bool = False
    # What a colleague does while the model thinks.
    meanwhile: Callable[[Catalog], None] | None = None


class Model:
    """After its script it says that it is done or, if `loops`, repeats its last turn."""

    def __init__(self, turns: Sequence[Turn], loops: bool, catalog: Catalog) -> None:
        self.turns, self.loops, self.catalog = turns, loops, catalog
        self.requests = 0
        # What the tools said, as of the last request.
        self.results: list[str] = []

    def route(self, target: str, body: Json) -> tuple[int, Json]:
        read, write = {
            "/v1/messages": (anthropic_history, anthropic_reply),
            "/v1/chat/completions": (openai_history, openai_reply),
        }[target]
        called, results = read(body["messages"])
        if called != [id for id, _ in results]:
            raise ValueError("each tool call must have one result, in order")
        self.results = [text for _, text in results]
        after_script = self.turns[-1] if self.loops else Turn(text="Done.")
        turn = self.turns[self.requests] if self.requests < len(self.turns) else after_script
        self.requests += 1
        if turn.meanwhile:
            turn.meanwhile(self.catalog)
        if turn.rate_limited:
            return 429, {"type": "error", "error": {"type": "rate_limit_error", "message": "Wait."}}
        calls = [(it.id or f"call_{self.requests}_{n}", it) for n, it in enumerate(turn.calls)]
        return 200, write(turn, calls)


# The ids of the calls so far, and each result with the id that it answers.
History = tuple[list[str], list[tuple[str, str]]]


def anthropic_history(messages: list[Json]) -> History:
    blocks = [
        block for it in messages if isinstance(it["content"], list) for block in it["content"]
    ]
    return (
        [it["id"] for it in blocks if it["type"] == "tool_use"],
        [(it["tool_use_id"], str(it["content"])) for it in blocks if it["type"] == "tool_result"],
    )


def openai_history(messages: list[Json]) -> History:
    return (
        [call["id"] for it in messages for call in it.get("tool_calls") or []],
        [(it["tool_call_id"], it["content"]) for it in messages if it["role"] == "tool"],
    )


def anthropic_reply(turn: Turn, calls: list[tuple[str, Call]]) -> Json:
    content: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
    content += [
        {"type": "tool_use", "id": id, "name": it.name, "input": it.arguments} for id, it in calls
    ]
    stop = "max_tokens" if turn.cut_off else "tool_use" if calls else "end_turn"
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}


def openai_reply(turn: Turn, calls: list[tuple[str, Call]]) -> Json:
    message: Json = {"role": "assistant", "content": turn.text or None}
    for id, call in calls:
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        function = {"name": call.name, "arguments": text}
        message.setdefault("tool_calls", []).append(
            {"id": id, "type": "function", "function": function}
        )
    stop = "length" if turn.cut_off else "tool_calls" if calls else "stop"
    return {"choices": [{"index": 0, "message": message, "finish_reason": stop}]}
