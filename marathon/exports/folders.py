"""Writing a Lake project over an earlier one, which must never cost a person their own work."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from ci.errors import InputError

# The hash of each file as it was written. One that still has it can be exported again, so it may go.
_RECEIPT = ".marathon-export.json"
_OF_ANY_PROJECT = ("Blueprint.lean", "lakefile.toml", "lakefile.lean", "lean-toolchain", ".gitignore")


def require_free(folder: Path) -> None:
    """As much as can be told before there is anything to write."""
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError(f"--out {folder} is not a folder.")
    _require_ours(folder, _receipt(folder), _OF_ANY_PROJECT)


def replace_project(folder: Path, files: Mapping[str, bytes]) -> None:
    earlier = _receipt(folder)
    _require_ours(folder, earlier, files)
    for name in earlier.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    receipt = msgspec.json.encode({name: _hash(data) for name, data in files.items()})
    write({folder / name: data for name, data in {**files, _RECEIPT: receipt}.items()})


def write(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def _require_ours(folder: Path, written: Mapping[str, str], coming: Iterable[str]) -> None:
    for name in dict.fromkeys([*coming, *written]):
        if (path := folder / name).exists() and _hash(path.read_bytes()) != written.get(name):
            why = "has been edited" if name in written else "--out did not write"
            raise InputError(f"--out would replace {path}, which {why}. Remove it, or choose another folder.")


def _receipt(folder: Path) -> dict[str, str]:
    try:
        listed = msgspec.json.decode((folder / _RECEIPT).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
    # A folder may come from someone else, and its receipt must not reach outside it.
    return {
        name: listed[name] for name in listed if (folder / name).resolve().is_relative_to(folder.resolve())
    }


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
