"""Lean source as HTML: highlighted, with links to the blueprint's nodes; as a listing; as a diff."""

import difflib
import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES, Name, _TokenType, is_token_subtype

_LEXER = get_lexer_by_name("lean4", stripnl=False, ensurenl=False)
_LEXER.add_filter("tokenmerge")  # So that a dotted name is one token.
_WORD = re.compile(r"[^\W\d][\w'!?]*(?:\.[^\W\d][\w'!?]*)*")
_PIECE = re.compile(r"<[^>]*>|&[^;]*;|\w+|.", re.DOTALL)  # Of the HTML written here.
CONTEXT_LINES = 3
MAX_MARKED_PIECES = 600


def _prefixes(dotted: str) -> list[str]:
    """`a.b.c` may name the node `a.b.c`, or be a field of `a.b` or of `a`."""
    return [dotted.rsplit(".", cuts)[0] for cuts in range(dotted.count(".") + 1)]


def names_in(code: str) -> set[str]:
    """Each name that could be a node's."""
    return {prefix for word in set(_WORD.findall(code)) for prefix in _prefixes(word)}


@lru_cache(maxsize=1 << 14)
def _span(kind: _TokenType, text: str) -> str:
    """Keywords and symbols recur, so each is written once. No span crosses a line's end."""
    parts = (html.escape(part) for part in text.split("\n"))
    style = STANDARD_TYPES.get(kind, "")
    return "\n".join(f'<span class="{style}">{part}</span>' if part.strip() else part for part in parts)


def _name(text: str, links: Mapping[str, str]) -> str:
    for name in _prefixes(text) if links else ():
        if name in links:
            link = '<a href="{0}" data-node="{1}">{1}</a>{2}'
            return format_html(link, links[name], name, text.removeprefix(name))
    return html.escape(text)


def _lines(code: str, links: Mapping[str, str]) -> list[SafeString]:
    tokens = _LEXER.get_tokens(code)
    pieces = (
        _name(text, links) if is_token_subtype(kind, Name) else _span(kind, text) for kind, text in tokens
    )
    return [mark_safe(line) for line in "".join(pieces).split("\n")]


def lean_html(code: str, links: Mapping[str, str] | None = None) -> SafeString:
    """`links` gives the address of each name that is a node."""
    body = mark_safe("\n".join(_lines(code, links or {})))
    return format_html('<pre class="code wrap" translate="no">{}</pre>', body)


def _listing(rows: Iterator[SafeString]) -> SafeString:
    return format_html('<pre class="code listing" translate="no">{}</pre>', mark_safe("".join(rows)))


def listing_html(
    code: str, findings: Mapping[int, Sequence[str]], first: int = 1, above: int = 0
) -> SafeString:
    """Numbered lines from the `first` on, with each finding under the line that it is about.

    Only the numbers that are printed count the lines `above` this code in its file.
    """
    return _listing(
        format_html(
            '<span data-line="{}" class="{}">{}</span>', above + n, "faulty" * (n in findings), line or " "
        )
        + format_html_join("", '<span class="finding">{}</span>', ((each,) for each in findings.get(n, ())))
        for n, line in enumerate(_lines(code, {}), start=1)
        if n >= first
    )


def _marked(lines: Sequence[str], others: Sequence[str]) -> Sequence[str]:
    """Marks the words that the other side lacks: one changed symbol can be all that matters."""
    own, theirs = (_PIECE.findall("\n".join(side)) for side in (lines, others))
    if not own or max(len(own), len(theirs)) > MAX_MARKED_PIECES:
        return lines
    matcher = difflib.SequenceMatcher(None, own, theirs, autojunk=False)
    if matcher.ratio() < 0.5:
        return lines
    kept = {block.a + step for block in matcher.get_matching_blocks() for step in range(block.size)}
    pieces = (
        piece if i in kept or piece[0] in "<\n" else f"<mark>{piece}</mark>" for i, piece in enumerate(own)
    )
    return [mark_safe(line) for line in "".join(pieces).split("\n")]


def _diff_rows(before: str, after: str) -> Iterator[tuple[str, str, str]]:
    old, new = (_lines(text, {}) if text else [] for text in (before, after))
    for i, group in enumerate(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES)):
        if i:
            yield "skipped", "", "⋯"
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (("", "", line) for line in new[new_start:new_end])
            else:
                went, came = old[old_start:old_end], new[new_start:new_end]
                yield from (("removed", "−", line) for line in _marked(went, came))
                yield from (("added", "+", line) for line in _marked(came, went))


def diff_html(before: str, after: str) -> SafeString:
    return _listing(
        format_html('<span class="{}" data-line="{}">{}</span>', kind, sign, line or " ")
        for kind, sign, line in _diff_rows(before, after)
    )


@dataclass(frozen=True)
class Rewrite:
    name: str
    before: str
    after: str

    @property
    def diff(self) -> SafeString:
        return diff_html(self.before, self.after)
