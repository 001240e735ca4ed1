"""Settings that are read from the process's environment."""

import os

from ci.errors import SetupError


def whole_number(variable: str, default: int, least: int = 1) -> int:
    written = os.environ.get(variable) or str(default)
    if not written.isdecimal() or int(written) < least:
        raise SetupError(f"{variable} must be a whole number, at least {least}, not {written!r}.")
    return int(written)
