"""Programs from conda-forge, installed once into the cache that all homes share."""

import asyncio
import hashlib
import os
import re
import shutil
import sys
import time
from pathlib import Path

import platformdirs
from filelock import FileLock

from ci import spaced_paths
from ci.errors import SetupError

LEAN = ("lean4==4.33.0",)
BUBBLEWRAP = ("bubblewrap==0.11.1",)
# Unpacked, with what each depends on.
_MEGABYTES: dict[tuple[str, ...], int] = {LEAN: 4500}
_USUAL_MEGABYTES = 300
_LONGEST_PREFIX = 255  # the room that conda's programs keep for their own path


def cache_dir() -> Path:
    return Path(os.environ.get("MARATHON_CACHE") or platformdirs.user_cache_dir("marathon")).resolve()


def prefix(specs: tuple[str, ...]) -> Path:
    """Where these packages live, whether or not they are installed yet."""
    name = specs[0].partition("=")[0]
    return cache_dir() / "programs" / f"{name}-{hashlib.sha256(repr(specs).encode()).hexdigest()[:8]}"


def is_installed(specs: tuple[str, ...]) -> bool:
    return (prefix(specs) / ".complete").exists()


def require_free(folder: Path, megabytes: int, setting: str) -> None:
    if (free := shutil.disk_usage(folder).free >> 20) < megabytes:
        raise SetupError(
            f"The disk of {folder} is full: {free:,} MB are free, and {megabytes:,} MB are needed. "
            f"Free some space, or set {setting} to a folder on another disk."
        )


def install(specs: tuple[str, ...]) -> Path:
    """The prefix that holds these packages, downloading them on first use."""
    target = prefix(specs)
    if is_installed(specs):
        return target
    if re.search("[:%]", str(target)) or len(bytes(target)) > _LONGEST_PREFIX:
        raise SetupError(
            f"Programs cannot be installed in {cache_dir()}. "
            "Set MARATHON_CACHE to a folder whose path is shorter, and has no `:` or `%`."
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot use {cache_dir()} as MARATHON_CACHE: {error.strerror}.") from error
    with FileLock(target.parent / "installing.lock"):
        if not is_installed(specs):
            _discard_unfinished(target)
            require_free(cache_dir(), _MEGABYTES.get(specs, _USUAL_MEGABYTES), "MARATHON_CACHE")
            print(f"Installing {', '.join(specs)} from conda-forge", file=sys.stderr)
            try:
                asyncio.run(_download(specs, target))
            except Exception as error:  # rattler's errors share no base class
                # Its thread is still inside Python, and would abort the process if that exited just now.
                time.sleep(0.5)
                raise SetupError(
                    f"Could not install {', '.join(specs)} into {target}: {error}\n"
                    "Check the network and the disk, then run the command again."
                ) from error
            spaced_paths.mend(target)
            (target / ".complete").touch()
    return target


def _discard_unfinished(target: Path) -> None:
    """rattler unpacks each package in a hidden folder, which an interruption leaves behind."""
    for folder in (target, *(cache_dir() / "packages").glob(".*/")):
        shutil.rmtree(folder, ignore_errors=True)


async def _download(specs: tuple[str, ...], target: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache_dir() / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, target, cache_dir=cache_dir() / "packages", show_progress=True)
