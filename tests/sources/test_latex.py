import pytest

from tests.sources.papers import PAPER, document, latex, upload

KEPT, DROPPED = r"\begin{lemma}Kept.\end{lemma}", r"\begin{lemma}Dropped.\end{lemma}"


def texts(paper):
    return [each.text for each in paper.statements]


@pytest.mark.parametrize(
    ("declaration", "use", "kind", "name"),
    [
        (r"\newtheorem{a}{Theorem}", r"\begin{a}[Big]S.\end{a}", "theorem", "Theorem 1 (Big)"),
        (r"\newtheorem*{a}{Main Theorem}", r"\begin{a}S.\end{a}", "theorem", "Main Theorem"),
        (r"\newtheorem{thm}{Théorème}", r"\begin{thm}S.\end{thm}", "theorem", "Théorème 1"),
        (r"\declaretheorem[name=Lemma]{a}", r"\begin{a}S.\end{a}", "lemma", "Lemma 1"),
        (r"\declaretheorem{lemma}", r"\begin{lemma}[name=Big]S.\end{lemma}", "lemma", "Lemma 1 (Big)"),
        (r"\newtcbtheorem{a}{Theorem}{}{th}", r"\begin{a}{Big}{x}S.\end{a}", "theorem", "Theorem 1 (Big)"),
        (r"\spnewtheorem{a}{Claim}{\bfseries}{\itshape}", r"\begin{a}S.\end{a}", "claim", "Claim 1"),
        (
            r"\newtheorem{a}{Lemma}\newenvironment{b}[1][]{\begin{a}[#1]\begin{quote}}{\end{quote}\end{a}}",
            r"\begin{b}S.\end{b}",
            "lemma",
            "Lemma 1",
        ),
        (
            r"\newtheorem{a}{Theorem}",
            r"\begin{restatable}[Big]{a}{again}S.\end{restatable}",
            "theorem",
            "Theorem 1 (Big)",
        ),
        (r"\def\bt{\begin{theorem}}\def\et{\end{theorem}}", r"\bt S.\et", "theorem", "Theorem"),
        ("", r"\begin{proposition}S.\end{proposition}", "proposition", "Proposition"),
        ("", r"\noindent\textbf{Theorem 3.} S.", "theorem", "Theorem 3"),
    ],
)
def test_a_theorem_is_found_however_it_was_declared(declaration, use, kind, name):
    [found] = latex(use, declaration).statements
    assert (found.kind, found.name, found.text) == (kind, name, "S.")


def test_numbers_follow_shared_counters_sections_and_the_appendix():
    preamble = r"\newtheorem{a}{Theorem}[section]\newtheorem{b}[a]{Lemma}\newtheorem{c}{Problem}"
    a, b, c = (rf"\begin{{{name}}}S.\end{{{name}}}" for name in "abc")
    paper = latex(
        rf"\section{{I}}{a}{b}{c}\section*{{J}}\section{{K}}{b}{c}\appendix\section{{L}}{a}", preamble
    )
    numbers = [each.heading.split()[1] for each in paper.statements]
    assert numbers == ["1.1", "1.2", "1", "2.1", "2", "A.1"]


def test_the_label_is_the_theorems_own_and_not_its_equations():
    equation = r"\begin{equation}\label{eq}1=1\end{equation}"
    [found] = latex(rf"\begin{{theorem}}{equation}\label{{thm}}\end{{theorem}}").statements
    assert (found.label, found.text) == ("thm", equation)


@pytest.mark.parametrize(
    "body",
    [
        f"% {DROPPED} \\input{{gone}}\n{KEPT}",
        rf"50\% {KEPT}",
        rf"\url{{a%20b}} \verb|%| {KEPT}",
        rf"\iffalse {DROPPED}\input{{gone}} \ifx ab \fi {DROPPED} \else {KEPT} \fi",
        rf"\iffalse $a \iff b$ \ifthenelse{{a}}{{b}}{{c}} {DROPPED} \fi {KEPT}",
        rf"\iffalse \ifdraft a \fi {DROPPED} \fi {KEPT}",
        rf"\newif\iflong \longtrue \iflong \ifdraft a \else b \fi {KEPT} \else {DROPPED} \fi",
        rf"\iffalse \newif\iflong {DROPPED} \fi {KEPT}",
        rf"\begin{{comment}}{DROPPED}\end{{comment}}{KEPT}",
        rf"\excludecomment{{long}}\begin{{long}}{DROPPED}\end{{long}}{KEPT}",
        rf"\begin{{verbatim}}{DROPPED}\end{{verbatim}}{KEPT}",
        rf"{KEPT}\end{{document}}{DROPPED}",
    ],
)
def test_what_tex_would_not_print_is_left_out(body):
    assert texts(latex(body)) == ["Kept."]


@pytest.mark.parametrize(
    "command",
    [
        r"\input{parts/one}",
        r"\input parts/one.tex ",
        r"\input{./Parts/One}",
        r'\input{"parts/one"}',
        r"\import{parts/}{one}",
        r"\def\where{parts}\input{\where/one}",
        r"\InputIfFileExists{gone}{}{}\IfFileExists{local}{\input{local}}{}\input xy \include{parts/one}",
    ],
)
def test_a_file_is_included_however_it_was_named(command):
    assert texts(upload({"main.tex": document(command), "parts/one.tex": KEPT})) == ["Kept."]


def test_macros_are_collected_as_katex_takes_them():
    preamble = r"""
    \newcommand*\R{\mathbb R} \providecommand{\R}{no} \renewcommand{\Re}{\operatorname{Re}}
    \newcommand{\pair}[2]{% the inner product
        \langle #1, #2\rangle}
    \def\half#1{#1/2} \let\eps=\varepsilon \DeclareMathOperator*{\argmax}{arg\,max}
    \NewDocumentCommand{\set}{m}{\{#1\}} % \newcommand{\old}{x}
    \let\oldsum\sum \renewcommand{\sum}{\oldsum\limits}
    """
    assert latex("", preamble).macros == {
        r"\R": r"\mathbb R",
        r"\Re": r"\operatorname{Re}",
        r"\pair": r"\langle #1, #2\rangle",
        r"\half": "#1/2",
        r"\eps": r"\varepsilon",
        r"\argmax": r"\operatorname*{arg\,max}",
        r"\set": r"\{#1\}",
        r"\oldsum": r"\sum",
    }


def test_a_class_of_the_authors_gives_its_theorems_and_macros_but_not_its_inner_workings():
    style = r"\LoadClass{article}\newtheorem{a}{Lemma}\def\R{\mathbb R}\def\frac{\fr}\def\fr{\@@over}"
    paper = upload({"a.tex": r"\documentclass[a4]{notes}\begin{a}Kept.\end{a}", "notes.cls": style})
    assert (texts(paper), paper.macros) == (["Kept."], {r"\R": r"\mathbb R"})


def test_a_package_that_is_beyond_the_reader_does_not_stop_it():
    style = "\\def\\R{\\mathbb R}\\input{pgfkeys.code}\\input{\\@driver}\\catcode`\\{=12 \\def\\open{{"
    paper = upload({"main.tex": document(KEPT, r"\usepackage{journal}"), "journal.sty": style})
    assert (texts(paper), paper.macros) == (["Kept."], {r"\R": r"\mathbb R"})


def test_a_target_carries_the_equation_that_it_cites_and_the_definition_of_its_term():
    target = upload(PAPER).target("thm:main")
    assert target == upload(PAPER).target("Theorem 1.2")
    assert "no two consecutive numbers" in target.context
    assert "T(n) = T(n-1) + T(n-2)" in target.context


def test_context_has_the_nearest_introduction_of_a_symbol_and_nothing_local_to_a_proof():
    body = r"""Let $S$ be the first sum. It is small. Now let $S$ be the second sum. Let $N$ be huge.

    \begin{proof} Let $S$ be a set. \end{proof}
    \begin{theorem} For all $N$, we have $S < N$. \end{theorem} Let $S$ be the third sum."""
    assert latex(body).statements[0].context == "Now let $S$ be the second sum."


def test_context_has_the_definition_that_gives_a_symbol_by_an_equation():
    body = r"""\begin{definition} The sum is $\tri(n) = 0 + \dots + n$, so $S = 1$. \end{definition}
    \begin{theorem} $2\tri(n) = n(n + 1)$. \end{theorem} \begin{theorem} $S > 0$. \end{theorem}"""
    assert ["The sum is" in each.context for each in latex(body).statements[1:]] == [True, False]


def test_context_has_what_a_definition_rests_on_and_a_convention_on_all_variables():
    body = r"""Throughout, all variables range over $\N$.

    \begin{definition} The \emph{valuation} $\val(n)$ counts twos. \end{definition}
    \begin{definition} Put $T(n) = \sum_k \val(k)$. \end{definition}
    \begin{theorem} $T(n) \le n$. \end{theorem}"""
    context = latex(body).statements[-1].context
    assert all(words in context for words in ("all variables", "counts twos", "Put $T(n)"))


def test_context_has_the_conventions_that_bear_on_a_statement():
    body = r"""We study primes. All letters stand for natural numbers, $0$ included.
    Throughout this section, $p$ is odd. \section{Next}
    The symbol $p$ will always denote a prime. We write $q$ throughout for a power. This is always hard.
    \begin{convention} Rings have a unit. \end{convention}
    \begin{proof} Throughout, the set is finite. \end{proof}
    \begin{theorem} $p > 1$. \end{theorem} From now on, rings are fields."""
    assert [" ".join(each.split()) for each in latex(body).statements[1].context.split("\n\n")] == [
        "All letters stand for natural numbers, $0$ included.",
        "The symbol $p$ will always denote a prime.",
        "Convention. Rings have a unit.",
    ]
