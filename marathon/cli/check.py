"""`marathon check`: the gate on files, with no database."""

import argparse
from typing import get_args

import msgspec

from ci import gate
from ci.changes import Upload
from ci.environment import Environment
from ci.errors import InputError
from ci.facts import Checked
from ci.gate import Verdict
from ci.pool import Pool
from ci.scope import Role, Scope
from ci.text import read_lean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="one line of JSON for each file")
    parser.add_argument("--project", metavar="DIR", help="a Lake project to use instead of core Lean")
    parser.add_argument("--base", metavar="FILE", help="judge each file as a change to this one")
    parser.add_argument("--role", choices=get_args(Role), help="whose change it is")
    parser.add_argument("--node", metavar="NAME", help="a Worker's node; by default, the one that it proves")


def run(args: argparse.Namespace) -> int:
    if bool(args.base) != bool(args.role):
        raise InputError("--base and --role go together.")
    if args.node and args.role not in ("worker", "sketch"):
        raise InputError("--node needs --role worker or --role sketch.")
    uploads = [Upload(read_lean(file)) for file in args.files]
    base_upload = args.base and Upload(read_lean(args.base))
    environment = Environment.of_project(args.project) if args.project else Environment.core()
    passed = True
    with Pool(environment) as pool:
        base = Checked()
        if base_upload:
            verdict = gate.submit(pool, base, base_upload, Scope("person"))
            base = verdict.head
            if any(facts.withheld for facts in base.facts):
                raise InputError(f"Lean cannot load the base {args.base}:\n{verdict.report.describe()}")
        for file, upload in zip(args.files, uploads, strict=True):
            verdict = gate.submit(pool, base, upload, Scope(args.role or "person", args.node))
            reopens = bool(args.base) and verdict.report.reopens_review
            print((_as_json if args.json else _as_text)(file, verdict, reopens), flush=True)
            passed &= verdict.report.ok
    return 0 if passed else 1


def _as_json(file: str, verdict: Verdict, reopens: bool) -> str:
    report, head = verdict.report, verdict.head
    nodes = [
        {"name": name, "kind": item.kind, "open": head.is_open(name), "uses": head.uses(name)}
        for name, item in head.blueprint.nodes.items()
    ]
    fields = msgspec.structs.asdict(report) | {"reopens_review": reopens, "nodes": nodes}
    return msgspec.json.encode({"file": file} | fields).decode()


def _as_text(file: str, verdict: Verdict, reopens: bool) -> str:
    report, head = verdict.report, verdict.head
    if not report.ok:
        found = [f"{file}:{f.line}: [{f.check}] {f.node or 'file'}: {f.message}" for f in report.findings]
        return "\n".join([*found, f"{file}: rejected" + (f" ({report.failure})" if report.failure else "")])
    names = head.blueprint.nodes
    summary = f"{file}: ok, {len(names)} nodes, {sum(map(head.is_open, names))} open"
    return summary + "; the targets need review again" * reopens
