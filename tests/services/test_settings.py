import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]


def test_the_server_configuration_passes_djangos_own_check():
    command = [sys.executable, TOP / "manage.py", "check", "--deploy", "--fail-level=WARNING"]
    variables = {**os.environ, "MARATHON_URL": "https://marathon.example.org"}
    del variables["DJANGO_ALLOW_ASYNC_UNSAFE"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("System check identified no issues (0 silenced).\n", "")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MARATHON_URL", "marathon.example.org"),
        ("MARATHON_URL", "https://[x"),
        ("MARATHON_LEASE_SECONDS", "1.5"),
        ("MARATHON_GATE_THREADS", "0"),
        ("MARATHON_LEAN_SECONDS", "soon"),
        ("MARATHON_WEBHOOK_URL", "hooks/hunter2"),
        ("MARATHON_HOME", f"{__file__}/home"),
        ("MARATHON_CACHE", f"{__file__}/cache"),
        ("MARATHON_CACHE", "/tmp/" + "long/" * 50),
        ("DATABASE_URL", "marathon:hunter2@database"),
        ("REDIS_URL", ":hunter2@cache"),
    ],
)
def test_a_bad_setting_is_named_in_one_line_without_its_password(marathon, name, value):
    refused = marathon("up", "--port=0", **{name: value})
    [line] = refused.stderr.splitlines()
    assert (refused.returncode, name in line, "hunter2" in line) == (2, True, False)


def test_every_setting_is_in_the_manual():
    manual = (TOP / "docs" / "deployment.md").read_text()
    code = [file for top in ("ci", "agents", "marathon", "dashboard") for file in (TOP / top).rglob("*.py")]
    names = {name for file in code for name in re.findall(r"MARATHON_[A-Z_]+", file.read_text())}
    assert {name for name in names if f"`{name}`" not in manual} == set()
