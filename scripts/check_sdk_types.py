#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["anthropic==2.25.0", "openai==3.76.1"]
# ///
"""Holds blindrun's requests, and the mock provider's checks, to the types of the official Python SDKs.

Whatever the mock accepts must be valid for the SDK, and so must every request that the model tests send.
Install the two packages above, or use `uv run`, and start it from anywhere in the repository.
"""

import collections.abc
import json
import os
import subprocess
import sys
import tempfile
import types
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin, get_type_hints

from anthropic.types import message_create_params as messages
from openai.types.chat import completion_create_params as chat
from openai.types.responses import response_create_params as responses
from typing_extensions import is_typeddict

ROOT = Path(__file__).resolve().parent.parent
SHAPES = ROOT / "tests/cli/support/provider/shapes.json"
REQUEST_TYPES: dict[str, Any] = {
    "openai-chat": chat.CompletionCreateParams,
    "openai": responses.ResponseCreateParams,
    "anthropic": messages.MessageCreateParams,
}
SCALARS: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int, float), "number": (float,)}
LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)
# Each of these must be refused, or the check proves nothing.
CONTROLS: list[tuple[str, dict[str, Any]]] = [
    ("anthropic", {"model": "m", "messages": []}),
    ("anthropic", {"model": "m", "max_tokens": 1, "messages": [], "seed": 1}),
    ("openai", {"model": "m", "max_output_tokens": "many"}),
    ("openai-chat", {"model": "m", "messages": [{"role": "robot", "content": ""}]}),
]


def choices(hint: Any) -> Iterator[Any]:
    """The members of a union, without the wrappers that do not change which values it takes."""
    origin = get_origin(hint)
    if origin in (Required, NotRequired, Annotated):
        yield from choices(get_args(hint)[0])
    elif origin in (Union, types.UnionType):
        for member in get_args(hint):
            yield from choices(member)
    elif hasattr(hint, "__value__"):
        yield from choices(hint.__value__)
    else:
        yield hint


@cache
def fields_of(record: Any) -> dict[str, Any]:
    return get_type_hints(record, include_extras=True)


def cases(shape: Any) -> Iterator[Any]:
    """Splits a shape where an SDK may split its type: at unions, and at a request's `stream`."""
    if isinstance(shape, dict) and "|" in shape:
        for choice in shape["|"]:
            yield from cases(choice)
    elif isinstance(shape, dict) and "stream" in shape:
        rest = {name: field for name, field in shape.items() if name != "stream"}
        yield from ({**rest, "stream!": True}, {**rest, "stream!": False}, rest)
    elif shape == "boolean":
        yield from (True, False)
    else:
        yield shape


def fault(shape: Any, hint: Any, place: str) -> str | None:
    """Why some value of `shape` is not of the type `hint`. `checks.rs`, beside the shapes, gives their notation."""
    for case in cases(shape):
        faults = [fault_against(case, member, place) for member in choices(hint)]
        if all(faults):
            return max(map(str, faults), key=lambda text: len(text.split()[0]))
    return None


def fault_against(shape: Any, hint: Any, place: str) -> str | None:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is object:
        return None
    if isinstance(shape, list) and (origin in LISTS or getattr(origin, "__name__", "") == "SequenceNotStr"):
        return next(filter(None, (fault(item, arguments[0], f"{place}[]") for item in shape)), None)
    if isinstance(shape, dict) and is_typeddict(hint):
        return fault_in_record(shape, fields_of(hint), place)
    if isinstance(shape, bool):
        holds = hint is bool or (origin is Literal and shape in arguments)
    elif isinstance(shape, dict) or shape == "object":
        holds = origin is dict and arguments == (str, object)
    elif isinstance(shape, str) and shape.startswith("="):
        holds = hint is str or (origin is Literal and shape[1:] in arguments)
    else:
        holds = isinstance(shape, str) and hint in SCALARS.get(shape, ())
    return None if holds else f"{place} cannot be {json.dumps(shape)[:80]}"


def fault_in_record(shape: dict[str, Any], fields: dict[str, Any], place: str) -> str | None:
    for name, hint in fields.items():
        if get_origin(hint) is Required and f"{name}!" not in shape:
            return f"{place}.{name} is required"
    for marked, field in shape.items():
        name = marked.removesuffix("!")
        if found := fault(field, fields[name], f"{place}.{name}") if name in fields else f"{place}.{name} is unknown":
            return found
    return None


def shape_of(value: Any) -> Any:
    """The shape that holds little more than `value`."""
    match value:
        case dict():
            return {f"{name}!": shape_of(field) for name, field in value.items()}
        case list():
            return [shape_of(item) for item in value]
        case str():
            return f"={value}"
        case bool():
            return value
        case int():
            return "integer"
        case float():
            return "number"
    return "null"


def requests_of_the_tests() -> list[tuple[str, dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "requests.jsonl")
        command = ["cargo", "test", "--quiet", "--locked", "--test", "cli", "models::"]
        subprocess.run(command, cwd=ROOT, env={**os.environ, "BLINDRUN_TEST_REQUESTS": str(log)}, check=True)
        with log.open(encoding="utf-8") as lines:
            return [(request["kind"], request["body"]) for request in map(json.loads, lines)]


def main() -> int:
    def check(kind: str, shape: Any) -> str | None:
        return fault(shape, REQUEST_TYPES[kind], kind)

    shapes, requests = json.loads(SHAPES.read_text(encoding="utf-8")), requests_of_the_tests()
    faults = {f"the mock accepts too much: {found}" for kind in REQUEST_TYPES if (found := check(kind, shapes[kind]))}
    faults |= {f"a request is invalid: {found}" for kind, body in requests if (found := check(kind, shape_of(body)))}
    faults |= {f"no test sent a request as `{kind}`" for kind in REQUEST_TYPES.keys() - {kind for kind, _ in requests}}
    faults |= {f"this check accepts {body}" for kind, body in CONTROLS if not check(kind, shape_of(body))}
    print("\n".join(sorted(faults)) or f"The mock's checks and {len(requests)} requests agree with the SDKs' types.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
