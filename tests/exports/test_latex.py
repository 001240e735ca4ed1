import re

import pytest

from agents import sources
from ci import gate
from ci.changes import Upload
from ci.facts import Checked
from ci.item import Item
from ci.scope import Scope
from marathon.exports import folders, leanblueprint
from marathon.exports.latex import Writer
from tests.exports.readers import plastex

PAPER = r"""\documentclass{article}
\renewcommand{\H}{\mathbb{H}}
\newcommand{\ent}[2][2]{\H_{#1}[#2]}
\DeclarePairedDelimiter{\abs}{\lvert}{\rvert}
\DeclareMathOperator{\rank}{rank}
\newcommand{\unused}{never}
\newcommand{\finished}{\leanok}
\begin{document}Text.\end{document}"""


def written(prose):
    return Writer(lambda label: f"<{label}>", {}).prose(prose)


@pytest.mark.parametrize(
    "prose",
    [
        r"Let $x_1^2$$y_1$ and \(a_i\) be \emph{even}, \'e, 5\% \& \{1\}, $p \iff q$.",
        r"\begin{align*} a_1 &= b \\ &\le c^2 \end{align*}",
        r"\[ f(x) = \begin{cases} 1 & \text{if $x_0 > 0$} \\ 0 & \text{otherwise} \end{cases} \]",
        r"\begin{enumerate}\item[(a)] $\left( \partial \deg \det \operatorname*{arg} \right)$\end{enumerate}",
    ],
)
def test_sound_latex_is_left_as_it_is(prose):
    assert written(prose) == prose


@pytest.mark.parametrize(
    ("prose", "latex"),
    [
        ("50% of add_comm & #1", r"50\% of add\_comm \& \#1"),
        (r"$\text{by add_comm}_1$", r"$\text{by add\_comm}_1$"),
        (r"By \cref{a, b}\label{c}.", "By <a>, <b>."),
        ("$a\n\nb$", "$a\nb$"),
        ("costs $5", r"costs \$5"),
        (r"\end{center}", r"\textbackslash{}end\{center\}"),
        (r"\input{x}", r"\texttt{\textbackslash{}input}{x}"),
        (r"$\leanok$", r"$\text{\texttt{\textbackslash{}leanok}}$"),
        ("^^5cinput", r"\texttt{\textasciicircum{}\textasciicircum{}}5cinput"),
    ],
)
def test_what_would_break_the_document_stays_text(prose, latex):
    assert written(prose) == latex


def test_the_plugin_reads_leans_facts_whatever_the_prose_says(pool, tmp_path):
    (tmp_path / "secret.tex").write_text("Private words.")
    claims = (
        rf"[Done.] \leanok \finished \uses{{thm:main}} \input{{{tmp_path}/secret}} \end{{proof}} <script> 5%"
    )
    formulas = r"$\ent{X} + \ent[e]{Y} \le \abs*{\rank A}$, for $A \in \R$."
    nodes = [
        ("definition", "two", "def two : Nat := 2", "", ""),
        ("lemma", "α₁'", "lemma α₁' : two = 2 := by\n  rfl", formulas, "Clear."),
        ("lemma", "known", "lemma known : two < 3 := by\n  sorry", "Known.", claims),
        (
            "theorem",
            "main",
            "theorem main : 2 < 3 := by\n  exact α₁' ▸ known",
            "So.",
            r"\cref{lem:α₁', lem:known}",
        ),
    ]
    items = [
        Item.node(kind, name, lean, title="On $[0, 1]$", statement=statement or "Two.", proof=proof)
        for kind, name, lean, statement, proof in nodes
    ]
    text = "\n\n".join(["import Architect", *(item.text for item in items)])
    verdict = gate.submit(pool, Checked(), Upload(text), Scope("person"))
    assert verdict.report.ok, verdict.report.describe()
    macros = sources.from_uploads({"paper.tex": PAPER.encode()}).macros
    files = leanblueprint.sources(verdict.head, "R&D_1 on $x$", "a_b", macros, {"known": "Euclid, IX.20"})
    folders.write({tmp_path / "blueprint/src" / path: text.encode() for path, text in files.items()})

    pages = plastex(tmp_path)
    assert "unused" not in files["paper-macros.tex"]
    assert (tmp_path / "blueprint/lean_decls").read_text().split() == ["two", "α₁'", "known", "main"]
    fills = dict(
        re.findall(r'"\w+:([^"]+)"\s+\[color=green,\s+fillcolor="(#\w+)"', pages["dep_graph_document"])
    )
    ready, proved, fully_proved = "#A3D6FF", "#9CEC8B", "#1CAC78"
    assert (fills["known"], fills["main"], fills[".3b1..2081..27."]) == (ready, proved, fully_proved)
    assert re.search(r'"def:two" -> "lem:known"\s+\[style=dashed\]', pages["dep_graph_document"])
    page = pages["sect0001"]
    assert "Private words" not in page and "&lt;script&gt; 5%" in page and "Euclid, IX.20" in page
    assert r"\mathbb{H}_{2}[X]+\mathbb{H}_{e}[Y]\le\left\lvert\operatorname{rank}A" in page.replace(" ", "")
    assert "['$','$']" not in page, "Two dollar signs in prose would start a formula."
