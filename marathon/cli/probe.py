"""`marathon probe`: the probes on each target of a blueprint, with no database."""

import argparse
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from agents import probes
from ci import gate
from ci.changes import Upload
from ci.environment import Environment
from ci.errors import InputError
from ci.facts import Checked
from ci.pool import Pool
from ci.scope import Scope
from ci.text import read_lean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--project", metavar="DIR", help="a Lake project to use instead of core Lean")


def run(args: argparse.Namespace) -> int:
    """Any flag that is not folded away is a negative verdict."""
    text = read_lean(args.file)
    environment = Environment.of_project(args.project) if args.project else Environment.core()
    with ThreadPoolExecutor() as threads, Pool(environment) as pool:
        checked = _load(pool, args.file, text)
        names = checked.blueprint.targets
        found = dict(
            zip(names, threads.map(lambda name: probes.probe(pool, checked, name), names), strict=True)
        )
    raised = {name: [flag for flag in flags if not flag.folded] for name, flags in found.items()}
    if args.json:
        targets = [
            {"name": name, "flags": raised[name], "folded": [flag for flag in found[name] if flag.folded]}
            for name in names
        ]
        print(msgspec.json.encode({"targets": targets}).decode())
    else:
        for name, flags in raised.items():
            print(
                f"{name}:\n{textwrap.indent(probes.describe(flags), '  ')}" if flags else f"{name}: no flags"
            )
    return 1 if any(raised.values()) else 0


def _load(pool: Pool, file: Path, text: str) -> Checked:
    """A fault in prose or in the graph is the gate's business."""
    verdict = gate.submit(pool, Checked(), Upload(text), Scope("person"))
    head, report = verdict.head, verdict.report
    if not head.blueprint.targets:
        raise InputError(f"{file} has no target: no `theorem` carries a `@[blueprint]` attribute.")
    if any(each.check == "compilation" for each in report.findings) or any(f.withheld for f in head.facts):
        raise InputError(f"Lean cannot load {file}:\n{report.describe()}")
    return head
