"""One node of a blueprint, or one piece of the glue between nodes, as read from its text alone."""

import hashlib
import re
from functools import cached_property, lru_cache
from typing import Literal, Self

from msgspec import Struct

from ci import lexing
from ci.lexing import COMMENT, LITERAL, NAME, WORD_END

Kind = Literal["definition", "lemma", "theorem"]

PROSE_FIELDS = ("statement", "proof", "title")
LABEL_PREFIXES: dict[Kind, str] = {"definition": "def", "lemma": "lem", "theorem": "thm"}
KEYWORDS = r"def|abbrev|structure|inductive|class\s+inductive|class|instance|lemma|theorem"

_DECLARATION = re.compile(
    rf"(?<![^\s\]{COMMENT}])({KEYWORDS}){WORD_END}\s*(?:\(priority\s*:=[^)]*\)\s*)?({NAME})?"
)
_ATTRIBUTE = re.compile(rf"(?:@\[|,)\s*blueprint{WORD_END}\s*({LITERAL}*)")
_FIELD = re.compile(rf"[\s{COMMENT}]*\(\s*(\w+)\s*:=\s*({COMMENT}+|{LITERAL}+|[^()]*)\s*\)")
_PLACEHOLDER = re.compile(r":=\s*by\s+(?:sorry|sorry_using\s*\[[^\]]*\])\Z")
# After `/--` Lean still reads comments and refuses tabs, until the first other character.
_INERT_PROSE = re.compile(r"/--[ \n]*[^\s/-]")
CITATION = re.compile(r"(?<!\\)\\[cC]ref\*?\s*\{([^{}]*)\}")


class Field(Struct, frozen=True):
    """An option of the `blueprint` attribute. `start` and `end` span its value as written."""

    name: str
    value: str
    start: int
    end: int


class _Reading(Struct, frozen=True):
    name: str = ""
    kind: Kind | None = None
    label: str = ""
    fields: tuple[Field, ...] = ()
    start: int = 0
    is_open: bool = False


@lru_cache(maxsize=1 << 16)
def _read(text: str) -> _Reading:
    masked = lexing.mask(text)
    attribute = _ATTRIBUTE.search(masked)
    if attribute is None:
        return _Reading()
    fields = []
    done = attribute.end()
    while found := _FIELD.match(masked, done):
        written = text[found.start(2) : found.end(2)]
        value = written[3:-2] if written.startswith("/--") else written.strip('"')
        fields.append(Field(found[1], value.strip(), *found.span(2)))
        done = found.end()
    declaration = _DECLARATION.search(masked, done)
    if declaration is None or declaration[2] is None:
        return _Reading()
    keyword = declaration[1]
    kind: Kind = "lemma" if keyword == "lemma" else "theorem" if keyword == "theorem" else "definition"
    return _Reading(
        name=lexing.plain_name(declaration[2]),
        kind=kind,
        label=text[attribute.start(1) : attribute.end(1)].strip('"'),
        fields=tuple(fields),
        start=text.rfind("\n", done, declaration.start()) + 1 or declaration.start(),
        is_open=kind != "definition" and bool(_PLACEHOLDER.search(masked)),
    )


def cited_labels(prose: str) -> tuple[str, ...]:
    labels = (label.strip() for group in CITATION.findall(prose) for label in group.split(","))
    return tuple(dict.fromkeys(labels))


def without_placeholder(lean: str) -> str:
    """People and agents end a statement with `:= by sorry`, with a part of that, or with nothing."""
    return re.sub(r":=\s*(?:by\s*)?(?:sorry|sorry_using\s*\[[^\]]*\])?\s*\Z", "", lean).rstrip()


def label_for(kind: Kind, name: str) -> str:
    return f"{LABEL_PREFIXES[kind]}:{name.replace('_', '-')}"


class Item(Struct, frozen=True, dict=True):
    """`text` has no outer blank lines; `gap` counts those above it. Glue has no name and no kind."""

    text: str
    gap: int = 1

    @classmethod
    def node(cls, kind: Kind, name: str, lean: str, *, title: str, statement: str, proof: str = "") -> Self:
        """A node from its parts. `lean` is the declaration, from its modifiers to the end of its body."""
        prose = {"statement": statement, "proof": proof, "title": title}
        if kind == "definition":
            del prose["proof"]
        fields = "".join(f"\n  ({field} := {_as_comment(text)})" for field, text in prose.items())
        attribute = f'blueprint "{label_for(kind, name)}"{fields}\n  (latexEnv := "{kind}")'
        parts = re.fullmatch(
            r"((?:(?:open|set_option|omit|include)\b[^\n]*?\sin\s+)*)(?:@\[([^\]]*)\]\s*)?(.*)",
            lean.strip(),
            re.DOTALL,
        )
        assert parts
        prefix, others, declaration = parts.groups()
        attributes = f"{others}, {attribute}" if others else attribute
        return cls(lexing.normalise(f"{prefix}@[{attributes}]\n{declaration}"))

    @classmethod
    def declared(cls, lean: str) -> Self:
        """A bare declaration read as a node, for its name and its kind."""
        return cls(f'@[blueprint "?"]\n{lean}')

    @cached_property
    def _reading(self) -> _Reading:
        return _read(self.text)

    @cached_property
    def name(self) -> str:
        return self._reading.name

    @cached_property
    def kind(self) -> Kind | None:
        return self._reading.kind

    @cached_property
    def is_proof_node(self) -> bool:
        return self.kind in ("lemma", "theorem")

    @property
    def label(self) -> str:
        return self._reading.label

    @property
    def fields(self) -> tuple[Field, ...]:
        return self._reading.fields

    @property
    def is_open(self) -> bool:
        """Whether the body looks like a placeholder. Once checked, `Facts.open` is Lean's word on it."""
        return self._reading.is_open

    def field(self, name: str) -> str:
        return next((field.value for field in self.fields if field.name == name), "")

    @property
    def title(self) -> str:
        return self.field("title")

    @property
    def statement(self) -> str:
        return self.field("statement")

    @property
    def proof(self) -> str:
        return self.field("proof")

    @cached_property
    def citations(self) -> tuple[str, ...]:
        """The labels that the `proof` prose cites."""
        return cited_labels(self.proof)

    @cached_property
    def statement_citations(self) -> tuple[str, ...]:
        return cited_labels(self.statement)

    @property
    def code(self) -> str:
        """The Lean to show a reader: the declaration without its attributes, or all of a piece of glue."""
        return self.text[self._reading.start :]

    @cached_property
    def without_prose(self) -> str:
        """Everything that Lean's verdict can depend on."""
        text = self.text
        for field in reversed(self.fields):
            if field.name in PROSE_FIELDS and _INERT_PROSE.match(text, field.start):
                text = f"{text[: field.start]}/-- -/{text[field.end :]}"
        return text

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.without_prose.encode()).hexdigest()

    @cached_property
    def words(self) -> frozenset[str]:
        """Every name component in the Lean: a node that is not among them is not named here."""
        text = self.text
        if self.fields:
            text = text[: max(0, text.find(f'"{self.label}"'))] + text[self.fields[-1].end :]
        return frozenset(lexing.words(text))

    def shortened(self, length: int) -> "Item":
        """The item without its last `length` characters."""
        return _shortened(self.text, length) if length else self

    @cached_property
    def short_name(self) -> str:
        """The last component of the name, which any mention of this node must spell."""
        return lexing.words(self.name)[-1] if self.name else ""

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def with_prose(self, **prose: str | None) -> "Item":
        """Replace the given fields; None keeps one as it is."""
        text = self.text
        for field in reversed(self.fields):
            if (new := prose.get(field.name)) is not None and new != field.value:
                text = text[: field.start] + _as_comment(new) + text[field.end :]
        return Item(lexing.normalise(text), self.gap)


@lru_cache(maxsize=1 << 16)
def _shortened(text: str, length: int) -> Item:
    return Item(text[:-length].rstrip())


def _as_comment(prose: str) -> str:
    prose = re.sub(r"\A(?=--)", "{}", prose.strip())
    # A comment mark inside prose would end the comment, or nest in it. LaTeX ignores the space in maths.
    return f"/-- {re.sub(r'(?<=/)(?=-)|(?<=-)(?=/)', ' ', prose)} -/"
