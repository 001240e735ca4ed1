"""Which of a person's targets each theorem states. Nothing records that, so the wording decides."""

from itertools import product

from agents.search.ranking import concepts
from ci.item import Item
from marathon.models import Run, Target


def _words(*texts: str) -> frozenset[str]:
    return frozenset().union(*concepts(" ".join(texts)))


class Pairing:
    """The closest pairs go first, and each side is used once, so that no target hides behind another."""

    def __init__(self, run: Run) -> None:
        asked = list(run.targets.all())
        theorems = map(
            Item, run.versions.at(run.revision).filter(kind="theorem").values_list("text", flat=True)
        )
        self._asked = {each: _words(each.title, each.statement, each.lean) for each in asked}
        self._stated = {
            each.name: _words(each.title, each.statement, each.code.partition(":=")[0]) for each in theorems
        }
        self._paired: dict[str, Target] = {}
        self.left_over = list(asked)
        for name, target in sorted(product(self._stated, asked), key=lambda pair: -self._likeness(*pair)):
            if name not in self._paired and target in self.left_over:
                self._paired[name] = target
                self.left_over.remove(target)

    def likeliest_first(self, name: str) -> list[Target]:
        if name not in self._stated:
            return []
        paired = self._paired.get(name)
        return sorted(self._asked, key=lambda each: (each != paired, -self._likeness(name, each)))

    def _likeness(self, name: str, target: Target) -> float:
        ours, theirs = self._stated[name], self._asked[target]
        return len(ours & theirs) / (len(ours | theirs) or 1)
