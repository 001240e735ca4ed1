"""`marathon status`: show a run, wait for it or export it."""

import argparse
import json
import sys
from pathlib import Path

from marathon.exports import folders
from marathon.services.session import running


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", type=run_number, metavar="ID", help="the run's number")
    add_output_options(parser)


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--wait", action="store_true", help="until the run ends or needs a person")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the run there as a Lake project")
    parser.add_argument("--json", action="store_true", help="print JSON only")


def run_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise argparse.ArgumentTypeError(f"{text!r} is not a run's number")
    return int(text)


def check_out_folder(folder: Path | None) -> None:
    """Before the run, and not only after it."""
    if folder:
        folders.require_free(folder)


def run(args: argparse.Namespace) -> int:
    check_out_folder(args.out)
    with running(workers=args.wait):
        return report(args.id, args)


def report(run_id: int, args: argparse.Namespace) -> int:
    """Needs the services."""
    from marathon import following
    from marathon.exports import building
    from marathon.models import State

    found = following.wait(following.find(run_id), sys.stderr) if args.wait else following.find(run_id)
    print(json.dumps(following.summary(found)) if args.json else following.describe(found), flush=True)
    if found.needs and not args.json:
        print(following.remedy(found), file=sys.stderr)
    if args.out and (found.revision or not args.wait):
        files = building.build(found, "lake")
        assert not isinstance(files, bytes)
        folders.replace_project(args.out, files)
        print(f"Wrote the Lake project to {args.out}.", file=sys.stderr)
    return int(args.wait and found.state != State.COMPLETE)
