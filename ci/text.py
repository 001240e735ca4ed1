"""Text on its way in from a file, and out to a terminal."""

import io
from pathlib import Path

from ci.errors import InputError

MAX_TEXT_BYTES = 8 * 2**20
MAX_BLUEPRINT_BYTES = 32 * 2**20


def decode(name: str, data: bytes, limit: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, without the byte order mark or carriage returns."""
    if len(data) > limit:
        raise InputError(f"{name} is larger than {limit >> 20} MB, which is the limit.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text: it holds null bytes. Save it as UTF-8.")
    return text


def read_lean(path: str | Path) -> str:
    return decode(str(path), Path(path).read_bytes(), MAX_BLUEPRINT_BYTES)


def printable(text: str) -> str:
    """For a terminal, which an agent's text must not be able to steer."""
    return "".join(character if character.isprintable() else " " for character in text)
