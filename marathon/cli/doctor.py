"""`marathon doctor`: whether this machine is ready, and how to mend it. It installs what is missing."""

import argparse
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from ci import programs, sandbox
from ci.environment import Environment
from ci.errors import SetupError
from marathon.home import home_dir, require_space


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", type=Path, metavar="DIR", help="examine this Lake project's Lean")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    def environment() -> Environment:
        return Environment.of_project(args.project) if args.project else Environment.core()

    examinations: dict[str, Callable[[], object]] = {
        "home": _home,
        "cache": programs.cache_dir,
        "sandbox": sandbox.check,
        "lean": lambda: environment().prepare().lean,
        "lean_version": lambda: _try_lean(environment()),
        "settings": _settings,
        "services": _services,
        "model": _model,
    }
    found: dict[str, str | None] = {}
    problems: dict[str, str] = {}
    for name, examine in examinations.items():
        try:
            found[name] = str(examine())
        except (SetupError, OSError) as error:
            found[name] = None
            problems[name] = "As above." if str(error) in problems.values() else str(error)
        if not args.json:
            print(
                f"{'FAIL' if name in problems else 'ok':5}{name:13}{problems.get(name, found[name])}",
                flush=True,
            )
    if args.json:
        print(json.dumps({"ok": not problems, **found, "problems": problems}))
    return 1 if problems else 0


def _home() -> Path:
    require_space()
    return home_dir()


def _try_lean(environment: Environment) -> str:
    installation = environment.prepare()
    command = installation.sandboxed([installation.lean, "--stdin"])
    trial = "theorem trial : 1 + 1 = 2 := rfl"
    done = subprocess.run(command, input=trial, capture_output=True, text=True)
    if done.returncode:
        raise SetupError(
            f"Lean does not run: {(done.stdout + done.stderr).strip()[-500:]}\n"
            f"Remove {installation.root} and run `marathon doctor` again, which installs it afresh."
        )
    return installation.version


def _settings() -> str:
    from marathon.services import workers

    workers.prepare()
    return "all are valid"


def _services() -> str:
    from marathon.services import session, storage

    with session.running(workers=False):
        storage.require()
    return "Postgres and Redis answer"


def _model() -> str:
    if os.environ.get("ANTHROPIC_API_KEY", "").strip():
        return "ANTHROPIC_API_KEY is set (not tried)"
    return "ANTHROPIC_API_KEY is not set: automation and outside agents work, built-in agents wait"
