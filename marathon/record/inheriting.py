"""Building on an earlier run, at any of its revisions, so that nothing is proved twice."""

from typing import NamedTuple

from django.db.models import QuerySet

from ci.blueprint import Blueprint
from ci.changes import Edits, Put
from ci.facts import Checked
from ci.item import Item, without_placeholder
from marathon.errors import Refused
from marathon.models import Examination, Issue, Role, Run
from marathon.record import advancing, approvals, citations, revisions
from marathon.record.events import HARNESS, emit


class Inheritance(NamedTuple):
    parent: Run
    revision: int
    checked: Checked
    step: advancing.Step

    @property
    def drafted(self) -> bool:
        """Whether it covers the parent's targets, which a revision that the parent inherited may not."""
        later = self.parent.revisions.filter(number__gt=self.revision)
        drafts = later.filter(pull_request__attempt__role__in=(Role.BLUEPRINTER, Role.IMPORTER))
        return self.parent.drafted and not drafts.exists()


def prepare(parent: Run, revision: int | None) -> Inheritance:
    parent = Run.objects.get(pk=parent.pk)
    if not parent.revision:
        raise Refused(f"Run {parent.pk} has no blueprint to build on.")
    revision = parent.revision if revision is None else revision
    if not 1 <= revision <= parent.revision:
        raise Refused(f"Run {parent.pk} has revisions 1 to {parent.revision}.")
    checked = revisions.load(parent.pk, revision)
    return Inheritance(parent, revision, checked, advancing.plan(revisions.EMPTY, checked, may_restate=True))


def carry_over(run: Run, inherited: Inheritance) -> None:
    """The gate passed this revision in the same environment, so it is not checked again until the end."""
    parent, revision, checked, step = inherited
    advancing.advance(run, step, None, f"Took over revision {revision} of run {parent.pk}")
    for node in parent.nodes.exclude(citation=""):
        item = checked.blueprint.nodes.get(node.name)
        if item and item.kind == "lemma" and checked.is_open(node.name):
            citations.put_to_person(run, node.name, node.citation, node.citation_reason, HARNESS)
    for name, examination in approvals.examinations(run).items():
        earlier = Examination.objects.filter(
            node__run=parent, node__name=name, fingerprint=examination.fingerprint
        )
        if found := earlier.values("flags", "explicit", "read_back").first():
            Examination.objects.filter(pk=examination.pk).update(**found)
    if dropped := _dropped_unseen(inherited):
        summary = f"Kept no approval: run {parent.pk} dropped {', '.join(dropped)}, and nobody approved that"
        emit(run, "target.changed", HARNESS, summary)
    else:
        approvals.inherit(run, parent)


def _dropped_unseen(inherited: Inheritance) -> list[str]:
    """Approved targets that an agent removed. Those that are left must not pass for all that was asked."""
    parent, revision, checked, _ = inherited
    earlier = parent.versions.filter(kind="theorem", since__lte=revision)
    gone = earlier.exclude(name__in=checked.blueprint.targets).values("name")
    decided = parent.approvals.filter(node__name__in=gone).order_by("pk")
    latest = dict(decided.values_list("node__name", "fingerprint"))
    return [name for name, fingerprint in latest.items() if fingerprint]


def extension(inherited: Inheritance, text: str) -> Edits:
    """What an uploaded file adds or restates. A placeholder for an inherited statement changes nothing."""
    base, upload = inherited.checked, Blueprint.parse(text)
    glue = {item.text for item in base.blueprint.items if not item.name}
    edits = []
    before = None
    mentioned: set[str] = set()
    for item in reversed(upload.items):
        if item.name in base.blueprint.nodes:
            before = item.name
            if _says_nothing_new(base, item):
                continue
            edits.append(Put(item.text))
        elif item.text in glue or (item.kind == "lemma" and item.short_name not in mentioned):
            continue  # the earlier run retired this lemma
        else:
            edits.append(Put(item.text, before))
        mentioned |= item.words
    imports = dict.fromkeys([*base.blueprint.header.splitlines(), *upload.header.splitlines()])
    return Edits(tuple(reversed(edits)), "\n".join(imports))


def _says_nothing_new(base: Checked, item: Item) -> bool:
    if not item.is_open:
        return item.text == base.item(item.name).text
    return without_placeholder(item.code).split() == base.declaration(item.name).split()


def source_gaps(run: Run) -> QuerySet[Issue]:
    """Those that the earlier runs found too, as far back as they had the same source."""
    lineage = [run]
    while (parent := lineage[-1].parent) and parent.source_id == run.source_id:
        lineage.append(parent)
    found = Issue.objects.filter(run__in=lineage, defect=Issue.Defect.SOURCE_GAP)
    return found.select_related("run").prefetch_related("nodes").order_by("run", "number")
