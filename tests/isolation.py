"""No test or benchmark may reach a real key, database or home."""

import os

_SETTINGS = ("ANTHROPIC_", "MARATHON_", "DATABASE_URL", "REDIS_URL")
_OF_THE_MACHINE = ("MARATHON_CACHE", "MARATHON_UNSANDBOXED")


def forget_settings():
    for name in list(os.environ):
        if name.startswith(_SETTINGS) and name not in _OF_THE_MACHINE:
            del os.environ[name]
