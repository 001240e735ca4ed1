"""What the benchmarks share: their options, a home of their own, and how figures are printed."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from tests.isolation import forget_settings

Figures = dict[str, object]
T = TypeVar("T")


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--json", action="store_true", help="only JSON on standard output")
    return parser


@contextmanager
def throwaway_home(**settings: str) -> Iterator[Path]:
    """A folder for scratch files, with the home inside it."""
    forget_settings()
    with tempfile.TemporaryDirectory(prefix="marathon-benchmark-") as folder:
        os.environ.update(settings, MARATHON_HOME=f"{folder}/home")
        yield Path(folder)


@contextmanager
def served(*, workers: bool) -> Iterator[str]:
    """The address of the home's web server, with Django set up in this process too."""
    from marathon.services import web
    from marathon.services.processes import Group
    from marathon.services.session import running

    with running(workers=workers), web.listen("127.0.0.1", 0) as listener, Group() as processes:
        processes.start(web.server(listener))
        processes.wait_until("web", lambda: web.answers(listener))
        yield web.url(listener)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def show(figures: Mapping[str, object], as_json: bool) -> None:
    rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps(rounded) if as_json else ", ".join(f"{k} {v}" for k, v in rounded.items()), flush=True)


def run_parts(description: str | None, *parts: Callable[[], Figures]) -> None:
    """The whole of a benchmark whose only options are which of its parts to run."""
    named = {part.__name__: part for part in parts}
    parser = options(description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(named))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(named):
        parser.error(f"no such part: {', '.join(unknown)}")
    with throwaway_home():
        for name in args.parts or named:
            show({"part": name} | named[name](), args.json)
