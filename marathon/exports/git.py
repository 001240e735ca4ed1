"""The Lake project as a git repository, with a commit for each merged pull request.

A commit depends on nothing that came after it, so a later export can be pushed over an earlier one.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import accumulate

import msgspec

from ci import export
from ci.blueprint import Blueprint
from ci.facts import Checked, Facts
from ci.item import Item
from marathon.exports import project
from marathon.exports.packs import Repository, Splice
from marathon.models import Run
from marathon.record.events import HARNESS

# They are for checking a certificate again, and come in its commit.
_WITH_CERTIFICATE = ("certificate.json", "Challenge.lean", "comparator.json")
_BLUEPRINT, _AXIOMS = "Blueprint.lean", "Axioms.lean"
_HEADER = -1  # its position, above every item


class _Layout:
    """Where each item lies in the file."""

    def __init__(self) -> None:
        self._positions: list[int] = []
        self._lengths: list[int] = []

    def change(self, pieces: Mapping[int, bytes]) -> list[Splice]:
        """Put these pieces at their positions. An empty one removes what was there."""
        changes = [(bisect_left(self._positions, at), at, pieces[at]) for at in sorted(pieces)]
        starts = [0, *accumulate(self._lengths)]
        splices = []
        for index, at, data in reversed(changes):
            stop = index + (self._positions[index : index + 1] == [at])
            splices.append(Splice(starts[index], starts[stop], data))
            self._positions[index:stop] = [at] if data else []
            self._lengths[index:stop] = [len(data)] if data else []
        return splices[::-1]


def repository(run: Run) -> dict[str, bytes]:
    final = project.fetch(run)
    changing = (_BLUEPRINT, _AXIOMS, *_WITH_CERTIFICATE)
    git = Repository({path: data for path, data in final.files.items() if path not in changing}, _BLUEPRINT)
    layout, pieces, axioms, header = _Layout(), _pieces(run), dict(_axioms(run)), None
    for number, written, (author, time, message) in _revisions(run):
        if written != header:
            pieces[number][_HEADER], header = Blueprint(final.headers[written]).render().encode(), written
        git.splice(layout.change(pieces[number]))
        if number in axioms:
            git.put(_AXIOMS, axioms[number].encode())
        git.commit(_identity(author), int(time.timestamp()), message)
    if certificate := run.certificate:
        for path in filter(final.files.__contains__, _WITH_CERTIFICATE):
            git.put(path, final.files[path])
        message = f"Certify revision {run.revision} of run {run.pk}\n"
        git.commit(_identity(HARNESS), int(certificate.created.timestamp()), message)
    return git.checked_out()


def _pieces(run: Run) -> defaultdict[int, dict[int, bytes]]:
    """By revision, what it put at each position."""
    pieces: defaultdict[int, dict[int, bytes]] = defaultdict(dict)
    versions = run.versions.filter(since__lte=run.revision)
    for since, until, position, text, gap in versions.values_list(
        "since", "until", "position", "text", "gap"
    ):
        pieces[since][position] = Blueprint("", (Item(text, gap),)).render().encode()
        if until:
            pieces[until].setdefault(position, b"")
    return pieces


def _axioms(run: Run) -> Iterator[tuple[int, str]]:
    """Axioms.lean, at each revision that touched a target."""
    versions = list(run.versions.filter(kind="theorem").order_by("position"))
    read = [(each, Item(each.text), msgspec.convert(each.facts, Facts)) for each in versions]
    for number in {1, *(each.since for each in versions), *(each.until or 1 for each in versions)}:
        then = [
            (item, facts) for each, item, facts in read if each.since <= number < (each.until or number + 1)
        ]
        targets = Blueprint("", tuple(item for item, _ in then))
        yield number, export.axioms(Checked(targets, tuple(facts for _, facts in then)))


def _revisions(run: Run) -> Iterator[tuple[int, str, tuple[str, datetime, str]]]:
    """The number and header of each, with its commit's author, time and message."""
    repaired = defaultdict(list)
    for pull, number, title in run.issues.order_by("number").values_list("closed_by", "number", "title"):
        repaired[pull].append(f"Answers issue {number}: {_line(title)}")
    about = (f"pull_request__{name}" for name in ("id", "number", "title", "author", "retired", "downgraded"))
    rows = run.revisions.filter(number__lte=run.revision).order_by("number")
    for revision, header, time, pull, number, title, author, retired, reopened in rows.values_list(
        "number", "header", "created", *about
    ):
        if pull is None:
            message = f"Take over revision {run.parent_revision} of run {run.parent_id}\n"
            yield revision, header, (run.author, time, message)
            continue
        lines = [_line(title) or "Change the blueprint", "", f"Pull request {number} of run {run.pk}."]
        lines += repaired[pull]
        lines += [
            f"{verb} {', '.join(names)}."
            for verb, names in (("Retires", retired), ("Reopens", reopened))
            if names
        ]
        yield revision, header, (author, time, "\n".join(lines) + "\n")


def _line(text: str) -> str:
    """An agent's text must add no trailer to a commit, and must not steer the terminal that shows it."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _identity(author: str) -> str:
    # Marathon knows nobody's address, and this domain can be nobody's.
    return f"{_line(re.sub('[<>]', ' ', author)) or HARNESS} <noreply@marathon.invalid>"
