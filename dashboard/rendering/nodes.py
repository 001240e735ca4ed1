"""A node as a reader sees it: prose and Lean, with each mention of another node a link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

import msgspec
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from ci.facts import Facts
from ci.item import Item
from dashboard.rendering.lean import lean_html, names_in
from dashboard.rendering.prose import prose_html, title_html
from marathon.models import Run, Version


def node_url(run: Run, name: str) -> str:
    return reverse("node", args=[run.pk, name])


def _named_by(label: str) -> str:
    return label.partition(":")[2].replace("-", "_")


def signature_of(version: Version) -> str:
    return msgspec.convert(version.facts, Facts).outline.declaration(Item(version.text))


@dataclass(frozen=True)
class Mention:
    title: str
    url: str


@dataclass(frozen=True)
class Typeset:
    """Each part is rendered only if the page shows it."""

    version: Version
    item: Item
    mentions: dict[str, Mention]

    def _cite(self, label: str) -> str:
        name = _named_by(label)
        if name not in self.mentions:
            return format_html("<code>{}</code>", label)
        mention = self.mentions[name]
        return format_html('<a href="{}" data-node="{}">{}</a>', mention.url, name, title_html(mention.title))

    @cached_property
    def statement(self) -> SafeString:
        return prose_html(self.item.statement, self._cite)

    @cached_property
    def proof(self) -> SafeString:
        return prose_html(self.item.proof, self._cite)

    def _linked(self, code: str) -> SafeString:
        return lean_html(
            code, {name: each.url for name, each in self.mentions.items() if name != self.item.name}
        )

    @cached_property
    def lean(self) -> SafeString:
        return self._linked(self.item.code)

    @cached_property
    def signature(self) -> SafeString:
        return self._linked(signature_of(self.version))


def typeset(run: Run, versions: Sequence[Version], *, together: bool = False) -> list[Typeset]:
    """One query, however many nodes there are. Those shown `together` link to one another in the page."""
    items = [Item(version.text) for version in versions]
    named = [
        names_in(item.code) | {_named_by(label) for label in (*item.citations, *item.statement_citations)}
        for item in items
    ]
    nodes = run.nodes.filter(name__in=set().union(*named)).values_list("name", "current__title")
    anchors = {item.name: f"#node-{quote(item.name)}" for item in items if together}
    known = {name: Mention(title or name, anchors.get(name) or node_url(run, name)) for name, title in nodes}
    return [
        Typeset(version, item, {name: known[name] for name in names & known.keys()})
        for version, item, names in zip(versions, items, named, strict=True)
    ]
