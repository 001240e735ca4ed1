"""`marathon run`: start a run."""

import argparse
import getpass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, get_args

from agents.records import RoleName, RoleSettings, Target
from ci import lexing
from ci.blueprint import Blueprint
from ci.errors import InputError
from ci.text import MAX_BLUEPRINT_BYTES, MAX_TEXT_BYTES, decode
from marathon.cli import inspect, status
from marathon.services.session import running


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--targets", type=Path, metavar="FILE", help="what to prove; theorems in a .lean file are pinned"
    )
    parser.add_argument(
        "--source", type=Path, metavar="PATH", help="the paper: a file, a folder or an archive"
    )
    inspect.add_root_option(parser)
    parser.add_argument(
        "--tick",
        action="append",
        default=[],
        metavar="LABEL",
        help="a statement of the source as a target, by its label or as `Theorem 1.2`; may be repeated",
    )
    parser.add_argument("--blueprint", type=Path, metavar="FILE", help="start from this blueprint")
    parser.add_argument("--from-run", type=status.run_number, metavar="ID", help="build on an earlier run")
    parser.add_argument(
        "--revision", type=status.run_number, metavar="N", help="fork that run at this revision"
    )
    parser.add_argument(
        "--project", type=Path, metavar="DIR", help="a built Lake project (default: core Lean)"
    )
    parser.add_argument("--budget", type=dollars, metavar="USD", help="the cap (default: 50)")
    parser.add_argument("--workers", type=int, metavar="N", help="Workers at once (default: 16)")
    parser.add_argument("--model", help="a model from the price table")
    for staff, who in (("outside", "outside agents only"), ("both", "outside and built-in agents")):
        parser.add_argument(
            f"--{staff}",
            action="append",
            default=[],
            choices=("all", *get_args(RoleName)),
            metavar="ROLE",
            help=f"give a role, or `all`, to {who}; may be repeated",
        )
    parser.add_argument("--title")
    parser.add_argument("--approve", action="store_true", help="waive the person's approval, on the record")
    status.add_output_options(parser)


def dollars(text: str) -> Decimal:
    try:
        return Decimal(text.removeprefix("$"))
    except InvalidOperation:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount of dollars") from None


def run(args: argparse.Namespace) -> int:
    given = _read_inputs(args)
    with running(workers=args.wait):
        from marathon import environments, following, starting

        request = starting.Request(
            environment=environments.register(args.project) if args.project else None,
            parent=None if args.from_run is None else following.find(args.from_run),
            parent_revision=args.revision,
            waive_approval=args.approve,
            **given,
        )
        started = starting.start(request, getpass.getuser())
        return status.report(started.pk, args)


def _read_inputs(args: argparse.Namespace) -> dict[str, Any]:
    """Before any service starts, so that a mistake is told at once."""
    if args.from_run is None and not (args.targets or args.tick):
        raise InputError("Give --targets FILE, or --source PATH with --tick LABEL.")
    if (args.tick or args.root) and not args.source:
        raise InputError("--tick and --root need --source.")
    if args.from_run is None and args.revision is not None:
        raise InputError("--revision needs --from-run.")
    if args.out and not args.wait:
        raise InputError("--out needs --wait: a run that has just started has nothing to export.")
    status.check_out_folder(args.out)
    given = {
        name: value
        for name in ("budget", "workers", "model", "title")
        if (value := getattr(args, name)) is not None
    }
    if args.outside or args.both:
        given["roles"] = _staffing(args)
    given["targets"] = _targets(args.targets) if args.targets else ()
    if args.blueprint:
        given["blueprint"] = _text(args.blueprint, MAX_BLUEPRINT_BYTES)
    if args.source:
        paper = inspect.read_source(args.source, args.root)
        given["targets"] += tuple(map(paper.target, args.tick))
        given |= {"source": paper.files, "macros": paper.macros, "plan": paper.plan}
    return given


def _staffing(args: argparse.Namespace) -> dict[str, RoleSettings]:
    """A role that is named goes before `all`. An empty model is the run's."""
    return {
        role: RoleSettings("", staff="outside" if name in args.outside else "both")
        for role in get_args(RoleName)
        for name in ("all", role)
        if name in args.outside + args.both
    }


def _text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    text = lexing.normalise(decode(str(path), path.read_bytes(), limit))
    if not text.strip():
        raise InputError(f"{path} is empty.")
    return text


def _targets(path: Path) -> tuple[Target, ...]:
    text = _text(path)
    if path.suffix != ".lean":
        return (Target("", text),)
    # Lemmas are the blueprint's business. All else gives the theorems their meaning.
    items = [item for item in Blueprint.parse(text).items if item.kind != "lemma"]
    return (Target(path.stem, "", lean="\n\n".join(item.code for item in items)),)
