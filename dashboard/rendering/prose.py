"""LaTeX prose as HTML. Formulas stay source, in spans that KaTeX typesets in the browser."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from pylatexenc import latex2text, latexwalker
from pylatexenc.latexwalker import LatexNode
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from dashboard.rendering.walker import Walker

# Gives the HTML of a citation of this label.
Cite = Callable[[str], str]

CITATIONS = {"cref", "Cref", "ref", "autoref", "eqref"}
STYLES = {
    "emph": "<em>{}</em>",
    "textit": "<em>{}</em>",
    "textsl": "<em>{}</em>",
    "textbf": "<strong>{}</strong>",
    "texttt": "<code>{}</code>",
    "textsc": '<span class="small-caps">{}</span>',
    "underline": "<u>{}</u>",
    "footnote": " <small>({})</small>",
    "cite": "[{}]",
    "url": "<code>{}</code>",
    "text": "{}",
    "textrm": "{}",
    "textup": "{}",
    "mbox": "{}",
}
SILENT = {"label", "noindent", "leanok", "lean", "uses", "smallskip", "medskip", "bigskip", "em", "it", "bf"}
SILENT |= {"setlength", "vspace", "centering", "index", "qed", "qedhere"}
LISTS = {"itemize": "ul", "description": "ul", "enumerate": "ol"}
# KaTeX numbers the unstarred environments from 1, which would match nothing in the paper.
DISPLAYS = {
    "equation": "equation*",
    "displaymath": "equation*",
    "align": "align*",
    "flalign": "align*",
    "eqnarray": "align*",
    "alignat": "alignat*",
    "gather": "gather*",
    "multline": "gather*",
}
FORMULA = r"\$\$.+?\$\$|\$[^$\n]+\$|\\\(.+?\\\)|\\\[.+?\\\]"
# How pylatexenc fails on a macro that lacks its arguments, or on endless nesting.
MALFORMED = (latexwalker.LatexWalkerError, RecursionError, AttributeError, LookupError, TypeError, ValueError)

_GRAMMAR = latexwalker.get_default_latex_context_db()
_GRAMMAR.add_context_category(
    "prose",
    prepend=True,
    macros=[
        *(MacroSpec(name, "{") for name in (*CITATIONS, *STYLES.keys() - {"cite", "footnote"})),
        *(MacroSpec(name, "{") for name in ("lean", "uses", "index")),
        MacroSpec("setlength", "{{"),
    ],
    environments=[EnvironmentSpec(name, "[") for name in LISTS],
)
_CHARACTERS = latex2text.LatexNodes2Text(math_mode="verbatim", strict_latex_spaces=True)


class Block(str):
    """HTML that cannot stand inside a paragraph. An empty one only ends the paragraph."""


@lru_cache(maxsize=4096)
def _parse(latex: str) -> list[LatexNode]:
    # People write "50% of" and mean it: nothing here is a comment.
    text = re.sub(r"(?<!\\)%", r"\\%", latex)
    nodes: list[LatexNode] = Walker(text, _GRAMMAR).get_latex_nodes()[0]
    return nodes


def _formula(source: str, *, display: bool = False) -> str:
    return format_html('<span class="math{}">{}</span>', " display" if display else "", source)


def _source(nodes: Sequence[LatexNode | None]) -> str:
    return "".join(node.latex_verbatim() for node in nodes if node)


def _arguments(node: LatexNode) -> list[LatexNode]:
    return [each for each in getattr(node.nodeargd, "argnlist", []) if each]


def _numbering(options: str) -> str:
    """The text says "by (ii)", so a list must count as it does in the paper."""
    counters = {"roman": "i", "Roman": "I", "alph": "a", "Alph": "A"}
    found = re.search(r"\\([rR]oman|[aA]lph)|\b([iIaA])\b", options)
    return f' type="{counters.get(found[1], found[2])}"' if found else ""


def _is_macro(node: LatexNode, name: str) -> bool:
    return isinstance(node, latexwalker.LatexMacroNode) and node.macroname == name


@dataclass(frozen=True)
class _Writer:
    cite: Cite

    def inline(self, nodes: Sequence[LatexNode]) -> str:
        return "".join(piece or " " * isinstance(piece, Block) for piece in self.pieces(nodes))

    def paragraphs(self, nodes: Sequence[LatexNode]) -> str:
        html, line = [], ""
        for piece in (*self.pieces(nodes), Block()):
            if isinstance(piece, Block):
                html += [f"<p>{line.strip()}</p>" if line.strip() else "", piece]
                line = ""
            else:
                line += piece
        return "".join(html)

    def pieces(self, nodes: Sequence[LatexNode]) -> Iterator[str]:
        queue = [node for node in reversed(nodes) if node]
        while queue:
            match node := queue.pop():
                case latexwalker.LatexCharsNode():
                    for part in re.split(r"(\n\s*\n)", node.chars):
                        yield Block() if re.fullmatch(r"\n\s*\n", part) else escape(part)
                case latexwalker.LatexMathNode():
                    yield _formula(_source(node.nodelist), display=node.displaytype == "display")
                case latexwalker.LatexGroupNode():
                    yield from self.pieces(node.nodelist)
                case latexwalker.LatexEnvironmentNode():
                    yield self.environment(node)
                case latexwalker.LatexMacroNode():
                    yield self.macro(node, queue)
                case _:
                    yield escape("&" if node.latex_verbatim() == "&" else _CHARACTERS.node_to_text(node))

    def macro(self, node: LatexNode, following: list[LatexNode]) -> str:
        name, arguments = node.macroname, _arguments(node)
        if name in SILENT:
            return ""
        if name in ("\\", "newline"):
            return "<br>"
        if name.isspace():
            return " "
        if name == "par":
            return Block()
        if name in CITATIONS and arguments:
            labels = arguments[-1].latex_verbatim().strip("{}").split(",")
            cited = ", ".join(self.cite(label.strip()) for label in labels)
            return f"({cited})" if name == "eqref" else cited
        if name in STYLES and arguments:
            return STYLES[name].format(", ".join(self.inline([each]) for each in reversed(arguments)))
        if _CHARACTERS.latex_context.get_macro_spec(name):
            return escape(_CHARACTERS.node_to_text(node))
        # Perhaps one of the paper's own macros, which KaTeX knows. If not, it shows as source.
        call = [node]
        while following and isinstance(following[-1], latexwalker.LatexGroupNode):
            call.append(following.pop())
        return _formula(rf"\text{{{_source(call).strip()}}}") + " " * bool(node.macro_post_space)

    def environment(self, node: LatexNode) -> str:
        name = node.environmentname.rstrip("*")
        if name in DISPLAYS:
            body = _source([*_arguments(node), *node.nodelist])
            return _formula(rf"\begin{{{DISPLAYS[name]}}}{body}\end{{{DISPLAYS[name]}}}", display=True)
        if name in LISTS:
            items = "".join(self.items(node.nodelist))
            return Block(f"<{LISTS[name]}{_numbering(_source(_arguments(node)))}>{items}</{LISTS[name]}>")
        if name in ("verbatim", "tabular", "tikzpicture", "tikzcd"):
            return Block(format_html('<pre class="code">{}</pre>', node.latex_verbatim()))
        return Block(self.paragraphs(node.nodelist))

    def items(self, nodes: Sequence[LatexNode]) -> Iterator[str]:
        starts = [i for i, node in enumerate(nodes) if _is_macro(node, "item")]
        yield self.paragraphs(nodes[: starts[0]] if starts else nodes)
        for start, end in zip(starts, [*starts[1:], len(nodes)], strict=False):
            label = _arguments(nodes[start])
            body = self.paragraphs([*label, *nodes[start + 1 : end]])
            yield f'<li class="labelled">{body}</li>' if label else f"<li>{body}</li>"


def _written(latex: str, write: Callable[[list[LatexNode]], str]) -> SafeString:
    try:
        return mark_safe(write(_parse(latex)))
    except MALFORMED:
        return format_html('<span class="plain">{}</span>', latex)


def prose_html(latex: str, cite: Cite = escape) -> SafeString:
    """Paragraphs, lists and displayed formulas."""
    return _written(latex, _Writer(cite).paragraphs)


def title_html(latex: str) -> SafeString:
    return _written(latex, _Writer(escape).inline)


@lru_cache(maxsize=65536)
def title_text(latex: str) -> str:
    """A title with its accents as characters and its formulas untouched, for the graph."""
    if not re.search(r"[\\{~]|--", re.sub(FORMULA, "", latex)):
        return latex
    try:
        return str(_CHARACTERS.nodelist_to_text(_parse(latex)))
    except MALFORMED:
        return latex


def message_html(text: str) -> SafeString:
    return format_html('<div class="plain">{}</div>', inline_html(text))


def inline_html(text: str) -> SafeString:
    """What a person or an agent wrote freely: plain text, but for formulas and code in backticks."""
    html: list[str] = []
    for i, part in enumerate(re.split(rf"(\n?```.*?```\n?|`[^`\n]+`|{FORMULA})", text, flags=re.DOTALL)):
        if i % 2 == 0:
            html.append(escape(part))
        elif part.lstrip().startswith("```"):
            code = re.sub(r"\A\w*\n", "", part.strip()[3:-3])
            html.append(format_html('<pre class="code">{}</pre>', code.rstrip()))
        elif part.startswith("`"):
            html.append(format_html("<code>{}</code>", part[1:-1]))
        elif re.fullmatch(r"\$\S(.*\S)?\$|\$\$.*|\\.*", part, flags=re.DOTALL):
            width = 2 if part.startswith(("$$", "\\")) else 1
            html.append(_formula(part[width:-width], display=part.startswith(("$$", r"\["))))
        else:
            html.append(escape(part))  # Two prices, as in "$3 of $5".
    return mark_safe("".join(html))
