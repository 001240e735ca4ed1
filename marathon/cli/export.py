"""`marathon export`: write a run in one of the formats."""

import argparse
import sys
from pathlib import Path

from ci.errors import InputError
from marathon.cli.status import run_number
from marathon.exports import folders
from marathon.exports.formats import FORMATS
from marathon.services.session import running


def configure(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "formats:\n" + "\n".join(f"  {name:15}{each.summary}" for name, each in FORMATS.items())
    parser.add_argument("id", type=run_number, metavar="ID", help="the run's number")
    parser.add_argument("format", choices=FORMATS, metavar="FORMAT", help="one of those below")
    parser.add_argument(
        "--out", type=Path, metavar="PATH", help="default: named after the run; - is standard output"
    )
    parser.add_argument("--replace", action="store_true", help="write over files that are there")


def run(args: argparse.Namespace) -> int:
    chosen = FORMATS[args.format]
    out = args.out or Path(chosen.stem(args.id) if chosen.is_folder else chosen.filename(args.id))
    if args.format == "git" and (out / ".git").exists():
        raise InputError(f"{out} is a git repository already. Export to a new folder, and pull from there.")
    with running(workers=False):
        from marathon import following
        from marathon.exports import building

        found = following.find(args.id)
        if str(out) == "-":
            sys.stdout.buffer.write(building.download(found, args.format))
            return 0
        as_one_file = not chosen.is_folder or out.suffix == ".zip"
        content = (building.download if as_one_file else building.build)(found, args.format)
    if isinstance(content, bytes):
        files = {out / chosen.filename(args.id) if out.is_dir() else out: content}
    else:
        files = {out / path: data for path, data in content.items()}
    # An earlier export's copy of one must not be left beside a file that it is not about.
    optional = ("certificate.json", "comparator.json") if out / "Blueprint.lean" in files else ()
    stale = {out / name for name in optional} - files.keys()
    for path in (*files, *stale):
        if path.is_file() and not args.replace and path.read_bytes() != files.get(path):
            raise InputError(f"{path} exists. Choose another place with --out, or give --replace.")
    for path in stale:
        path.unlink(missing_ok=True)
    folders.write(files)
    print(f"Wrote {next(iter(files)) if isinstance(content, bytes) else out}.", file=sys.stderr)
    return 0
