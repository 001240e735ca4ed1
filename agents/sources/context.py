"""What a statement leans on: passages that it cites, its terms and symbols, and the conventions."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from agents.sources.records import DEFINITIONS, Statement
from agents.sources.statements import LABEL, SECTIONS, Environment

_MAX_PASSAGES = 12
_MAX_CONVENTIONS = 4
_SENTENCE = 600  # characters to look for the ends of one

_DISPLAYS = re.compile(r"(equation|align|alignat|flalign|eqnarray|gather|multline)\*?")
_REFERENCE = re.compile(r"\\(?:eq|auto|c|C)?ref\*?\s*\{([^{}]*)\}")
_TERM = re.compile(r"\\(?:emph|textit|textbf|defn|dfn)\{([A-Za-z][A-Za-z\s-]{3,40})\}")
# No formula holds the opening of another, so an unclosed one is given up soon.
_FORMULA = re.compile(
    r"\$\$.+?\$\$|\$[^$]+\$|\\\((?:(?!\\\().)+?\\\)|\\\[(?:(?!(?<!\\)\\\[).)+?\\\]"
    rf"|\\begin\{{{_DISPLAYS.pattern}\}}(?:(?!\\begin\{{\1).)+?\\end\{{\1\*?\}}",
    re.DOTALL,
)
_SYMBOL = r"\\(?:math[a-z]+|operatorname\*?)\s*\{[^{}]*\}|\\[A-Za-z]+|[A-Za-z]"
_OPENING = r"(?:\$\$?|\\[(\[]|\\begin\{\w+\*?\})\s*(?:\\label\{[^{}]*\}\s*)?"
_DECORATED = rf"({_SYMBOL})(?:[_^](?:\{{[^{{}}]*\}}|\\?\w+))*(?:\([^()$]*\)|\[[^\[\]$]*\])?"
_INTRODUCTION = re.compile(
    rf"\b(?:[Ll]et|[Dd]efine|[Dd]enote by|[Ww]rite|[Ss]et|[Pp]ut|[Ff]ix)\s+"
    rf"(?:the(?:\s+[\w\\{{}}-]+){{1,4}}\s+)?{_OPENING}({_SYMBOL})"
    rf"|{_OPENING}{_DECORATED}\s*(?:&\s*)?(?::=|\\coloneqq?\b|\$\s+(?:denotes?|is defined)\b)"
)
# Inside a definition, these introduce a symbol too: an equation, or a formula just after the term.
_DEFINED = re.compile(rf"{_OPENING}{_DECORATED}\s*(?:&\s*)?=|\\emph\{{[^{{}}]*\}}\s+{_OPENING}({_SYMBOL})")
_CONVENTION = re.compile(
    r"\b(?:[Tt]hroughout(?!\s+the\s+(?!paper|article|note|rest|remainder))|[Hh]enceforth|From now on"
    r"|In what follows|By convention|the convention that"
    r"|[Uu]nless (?:\w+ )?otherwise|always\s+(?:denote|stand|mean|assume|refer)s?"
    r"|All\s[^.$]{1,60}\b(?:stand for|denote|range over|assumed|understood))\b"
)
_SCOPE = re.compile(r"\b(?:this|the)\s+(chapter|section|subsection)\b")
_BOUND = re.compile(
    rf"\b(?:[Ll]et|[Ii]f|[Ff]or|all|any|every|each|some|exists?|[Ss]uppose|[Gg]iven|[Ff]ix|where|and)"
    rf"(?:\s+[a-z-]+){{0,4}}?\s+\$\s*((?:(?:{_SYMBOL})(?:_\w|')?\s*,?\s*)+?)\s*(?:\$|\\in|\\subset|\\[gl]e|[<>=:])"
)
_BREAK = re.compile(
    r"\n\s*\n|(?<=[.?!])\s+(?=[A-Z])|\\(?:(?:sub)*section|chapter)\*?\{[^\n]*"
    r"|\\item\b|\\end\{(?:proof|\w*ize)\}"
)


class _Passage(Struct, frozen=True):
    start: int
    end: int
    text: str
    leads_on: bool = True  # whether what it cites belongs to the context too
    defines: bool = False  # whether its own terms and symbols do
    lapses: float = math.inf  # where a convention ceases to hold


class _Contexts:
    def __init__(
        self, text: str, found: list[Environment], statements: list[tuple[Environment, Statement]]
    ) -> None:
        self._text = text
        self._labelled: dict[str, _Passage] = {}
        self._terms: dict[str, dict[str, list[_Passage]]] = defaultdict(dict)  # by first word, then whole
        self._symbols: dict[str, list[_Passage]] = defaultdict(list)
        self._conventions: list[_Passage] = []
        self._blocks = [edge for place, _ in statements for edge in (place.start, place.end)]
        self._blocks.sort()
        for place in found:
            if _DISPLAYS.fullmatch(place.name):
                for label in LABEL.findall(text, place.start, place.end):
                    lead = text[self._sentence_start(place.start) : place.end].strip()
                    self._labelled[label] = _Passage(place.start, place.end, f"({label}) {lead}")
        for place, statement in statements:
            self._add_statement(place, statement)
        self._add_introductions(found, statements)

    def of(self, place: Environment, statement: Statement) -> str:
        passages: list[_Passage] = []
        pending = [*self._cited(statement.text), *filter(None, map(self._labelled.get, statement.uses))]
        pending += self._in_force(statement.text, place.start)
        pending += self._implied(statement.text, place.start)
        while pending and len(passages) < _MAX_PASSAGES:
            passage = pending.pop(0)
            taken = [(place.start, place.end), *((each.start, each.end) for each in passages)]
            if not any(start <= passage.start < end for start, end in taken):
                passages.append(passage)
                pending += self._cited(passage.text) if passage.leads_on else ()
                pending += self._implied(passage.text, passage.start) if passage.defines else ()
        return "\n\n".join(passage.text for passage in sorted(passages, key=lambda passage: passage.start))

    def _add_statement(self, place: Environment, statement: Statement) -> None:
        defines = statement.kind in DEFINITIONS
        name = " ".join(filter(None, [statement.name, statement.label and f"[{statement.label}]"]))
        passage = _Passage(
            place.start, place.end, f"{name}. {statement.text}", leads_on=defines, defines=defines
        )
        for label in LABEL.findall(self._text, place.start, place.end):
            self._labelled.setdefault(label.strip(), passage)
        if statement.kind == "convention":
            self._conventions.append(self._scoped(passage))
        if defines:
            for term in _TERM.findall(statement.text):
                words = term.lower().split()
                self._terms[words[0]].setdefault(" ".join(words), []).append(passage)
            introduced = [found[1] or found[2] for found in _INTRODUCTION.finditer(statement.text)]
            if not introduced and (found := _DEFINED.search(statement.text)):
                introduced = [found[1] or found[2]]
            for symbol in dict.fromkeys(introduced):
                self._symbols[symbol].append(passage)

    def _add_introductions(
        self, found: list[Environment], statements: list[tuple[Environment, Statement]]
    ) -> None:
        """What a proof or a theorem introduces holds only there."""
        local = [place for place in found if place.name == "proof"] + [place for place, _ in statements]
        local.sort(key=lambda place: place.start)
        at = 0
        for start, end in [*((place.start, place.end) for place in local), (len(self._text),) * 2]:
            for introduction in _INTRODUCTION.finditer(self._text, at, max(at, start)):
                self._symbols[introduction[1] or introduction[2]] += self._sentence(introduction, start)
            for convention in _CONVENTION.finditer(self._text, at, max(at, start)):
                self._conventions += map(self._scoped, self._sentence(convention, start))
            at = max(at, end)
        for passages in (self._conventions, *self._symbols.values()):
            passages.sort(key=lambda passage: passage.start)

    def _sentence(self, words: re.Match[str], limit: int) -> Iterator[_Passage]:
        """The one that holds these words, unless it is very long."""
        first = self._sentence_start(words.start())
        ending = _BREAK.search(self._text, words.end(), min(limit, words.end() + _SENTENCE))
        if ending or limit < words.end() + _SENTENCE:
            last = ending.start() if ending else limit
            yield _Passage(first, last, self._text[first:last].strip())

    def _sentence_start(self, at: int) -> int:
        before = bisect_left(self._blocks, at)
        floor = self._blocks[before - 1] if before else 0
        breaks = [each.end() for each in _BREAK.finditer(self._text, max(floor, at - _SENTENCE), at + 1)]
        start = breaks[-1] if breaks else floor if at - floor < _SENTENCE else at
        lead = self._text[start:at]
        # Half of an environment or a formula would not typeset.
        return start if "\\begin" not in lead and "\\end" not in lead and lead.count("$") % 2 == 0 else at

    def _cited(self, text: str) -> Iterator[_Passage]:
        for labels in _REFERENCE.findall(text):
            yield from filter(None, (self._labelled.get(label.strip()) for label in labels.split(",")))

    def _in_force(self, text: str, at: int) -> list[_Passage]:
        """The first conventions before a statement, but not those about symbols that it lacks."""
        used = _symbols_of(text)
        bearing = (each for each in self._conventions[:200] if each.start < at < each.lapses)
        bearing = (each for each in bearing if not (about := _subjects_of(each.text)) or about & used)
        return list(islice(bearing, _MAX_CONVENTIONS))

    def _scoped(self, passage: _Passage) -> _Passage:
        """What is agreed for this section lapses at the next."""
        if scope := _SCOPE.search(passage.text):
            levels = "|".join(SECTIONS[: SECTIONS.index(scope[1]) + 1])
            if heading := re.compile(rf"\\(?:{levels})\b|\n#").search(self._text, passage.end):
                return replace(passage, lapses=heading.start())
        return passage

    def _implied(self, text: str, at: int) -> Iterator[_Passage]:
        """The nearest earlier introduction of each term, and of each symbol that the text does not bind."""
        words = " ".join(text.lower().split())
        for word in dict.fromkeys(re.findall(r"[a-z][a-z-]+", words)):
            for term, passages in self._terms.get(word.removesuffix("s"), {}).items():
                if term in words:
                    yield from _last_before(passages, at)
        bound = set(re.findall(_SYMBOL, " ".join(_BOUND.findall(text))))
        for symbol, applied in dict.fromkeys(re.findall(rf"({_SYMBOL})([(\[]?)", _formulas(text))):
            # A bare small letter is nearly always a variable.
            if symbol not in bound and (applied or not re.fullmatch("[a-z]", symbol)):
                yield from _last_before(self._symbols.get(symbol, []), at)


def _last_before(passages: list[_Passage], at: int) -> list[_Passage]:
    count = bisect_left(passages, at, key=lambda passage: passage.start)
    return passages[max(count - 1, 0) : count]


def _formulas(text: str) -> str:
    formulas = " ".join(formula[0] for formula in _FORMULA.finditer(text))
    return re.sub(r"\\(?:begin|end|label|text\w*)\{[^{}]*\}", "", formulas)


def _subjects_of(convention: str) -> frozenset[str]:
    """One that speaks of all variables, or the like, is about no symbol in particular."""
    return frozenset() if re.match(r"[^$]*\b[Aa]ll\s+[a-z]", convention) else _symbols_of(convention)


@lru_cache(maxsize=1024)
def _symbols_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(_SYMBOL, _formulas(text)))


def with_contexts(
    text: str, found: list[Environment], statements: list[tuple[Environment, Statement]]
) -> tuple[Statement, ...]:
    contexts = _Contexts(text, found, statements)
    return tuple(replace(each, context=contexts.of(place, each)) for place, each in statements)
