"""The record of what the final check showed: `certificate.json`."""

from datetime import datetime

from msgspec import Struct

from ci.environment import Library
from ci.report import Failure

FORMAT = 1
STANDARD_AXIOMS = ("Classical.choice", "Quot.sound", "propext")
_RECHECK = (
    "Install elan (https://lean-lang.org/install). In this folder:",
    "sha256sum Blueprint.lean  # must equal `sha256`",
    "lake exe cache get  # only if Mathlib is among the libraries",
    "lake build  # prints the axioms of each target",
    "lake env leanchecker Blueprint  # replays every declaration in the kernel",
)
_COMPARE = (
    "Read Challenge.lean, which holds the statements alone. leanprover/comparator, given comparator.json, "
    "confirms that Blueprint.lean proves exactly those."
)
_COMPARE_ASSUMING = (
    "Read Challenge.lean, which holds the statements alone, of the targets and of the assumed results. "
    "Those results have `sorry` for a proof, hence the axiom sorryAx: `lake build` must warn of them and of "
    "no others. leanprover/comparator cannot confirm a proof that assumes anything."
)


class Approval(Struct, frozen=True):
    fingerprint: str
    by: str
    at: datetime
    waived: bool = False


class Statement(Struct, frozen=True):
    """A target or, with a `reference`, a result that is cited and not proved."""

    name: str
    title: str
    statement: str
    lean: str
    elaborated: str
    fingerprint: str
    approval: Approval | None
    axioms: tuple[str, ...]
    assumes: tuple[str, ...] = ()
    reference: str = ""


class Problem(Struct, frozen=True):
    """`node` is None when the fault is no one node's."""

    node: str | None
    message: str


class Certificate(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    ok: bool
    # Whether the targets rest on the results in `assumed`.
    conditional: bool
    file: str = "Blueprint.lean"
    sha256: str
    toolchain: str
    lean_version: str
    lean_commit: str
    libraries: tuple[Library, ...]
    checked_at: datetime
    targets: tuple[Statement, ...]
    assumed: tuple[Statement, ...]
    axioms: tuple[str, ...]
    problems: tuple[Problem, ...]
    failure: Failure | None
    recheck: tuple[str, ...]


def recheck_steps(*, conditional: bool) -> tuple[str, ...]:
    return (*_RECHECK, _COMPARE_ASSUMING if conditional else _COMPARE)
