"""Tools as a shell sees them: their manual, and their arguments on a command line."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ci.errors import InputError
from ci.text import decode
from marathon.outside.client import Answer

Schema = dict[str, Any]

USAGE = """\
From a shell, call a tool with `marathon agent call TOOL ARGUMENT...`. An argument is `name=text`,
`name@file` for a file's text (`name@-` reads standard input), `name:=JSON` for a list or a number, or a
whole JSON object (`-` reads that from standard input). In JSON, a backslash is doubled. A shell
expands `$` and backquotes, so send LaTeX and Lean in single quotes, or as `name@- <<'END'`."""


def briefing(claimed: Answer) -> str:
    """A claim's text, with the tools that an MCP client would have listed between contract and task."""
    text, end, tools = claimed.text, claimed.facts["contract_length"], claimed.facts["tools"]
    manual = ["# Your tools", USAGE, *map(_manual, tools)] if tools else []
    return "\n\n".join([text[:end], *manual, in_its_terms(text[end:].lstrip())])


def in_its_terms(text: str) -> str:
    return text.replace("Call `claim`", "Run `marathon agent claim`").replace(
        "with `brief`", "with `--brief`"
    )


def _manual(tool: Schema) -> str:
    schema = tool["inputSchema"]
    definitions = schema.get("$defs", {})
    lines = [f"{tool['name']}: {tool['description']}", *_fields(schema, definitions, 1)]
    if definitions:
        shape = json.dumps(
            {name: _example(field, definitions) for name, field in schema["properties"].items()}
        )
        lines.append(f"  As JSON: {shape}")
    return "\n".join(lines)


def _example(schema: Schema, definitions: Schema) -> object:
    schema = _given(schema)
    if reference := schema.get("$ref"):
        fields = definitions[reference.rpartition("/")[2]]["properties"]
        return {name: _example(field, definitions) for name, field in fields.items()}
    if "items" in schema:
        return [_example(schema["items"], definitions)]
    return {"boolean": True, "integer": 1, "object": {"name": "..."}}.get(schema.get("type", ""), "...")


def _given(field: Schema) -> Schema:
    """What a field is when it is not null."""
    choices: list[Schema] = field.get("anyOf", [field])
    return next(each for each in choices if each.get("type") != "null")


def _fields(schema: Schema, definitions: Schema, depth: int) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        optional = "" if name in schema.get("required", ()) else "optional "
        given = _given(field)
        about = field.get("description") or given.get("description", "")
        yield f"{'  ' * depth}{name} ({optional}{_type(given)}) {about}".rstrip()
        if reference := given.get("items", {}).get("$ref"):
            yield from _fields(definitions[reference.rpartition("/")[2]], definitions, depth + 1)


def _type(schema: Schema) -> str:
    if "enum" in schema:
        return " | ".join(schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}s"
    most = f", at most {schema['maxLength']} characters" if "maxLength" in schema else ""
    return f"{schema.get('type', 'object')}{most}"


def arguments(words: Sequence[str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for word in words:
        if pair := re.fullmatch(r"(\w+)(=|:=|@)(.*)", word, re.DOTALL):
            name, how, value = pair.groups()
            given[name] = value if how == "=" else _read(value) if how == "@" else _decode(value, name)
        elif word == "-" or word.lstrip().startswith("{"):
            whole = _decode(_read(word) if word == "-" else word, "The input")
            if not isinstance(whole, dict):
                raise InputError("The input must be a JSON object.")
            given |= whole
        else:
            raise InputError(f"{word[:40]!r} is not name=text, name@file, name:=JSON or a JSON object.")
    return given


def _read(path: str) -> str:
    return decode(path, sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())


def _decode(text: str, name: str) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(
            f"{name} is not valid JSON: {error}. A LaTeX backslash is doubled in JSON."
        ) from None
