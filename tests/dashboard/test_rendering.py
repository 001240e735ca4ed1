import pytest

from dashboard.rendering.lean import diff_html, lean_html, listing_html
from dashboard.rendering.prose import inline_html, prose_html, title_text


@pytest.mark.parametrize(
    ("latex", "html"),
    [
        (r"Erd\H{o}s--Szemer\'edi", "<p>Erdős–Szemerédi</p>"),
        (r"\emph{if} $a<b$", '<p><em>if</em> <span class="math">a&lt;b</span></p>'),
        (r"\begin{itemize}\item a \item b\end{itemize}", "<ul><li><p>a</p></li><li><p>b</p></li></ul>"),
        (r"\begin{enumerate}[(i)]\item a\end{enumerate}", '<ol type="i"><li><p>a</p></li></ol>'),
        (r"\begin{enumerate}[label=(\alph*)]\item a\end{enumerate}", '<ol type="a"><li><p>a</p></li></ol>'),
        ("\\setlength{\\parskip}{0pt}\\vspace*{1em}i.e.\\\nthis", "<p>i.e. this</p>"),
        ("50% of it\n\nand more", "<p>50% of it</p><p>and more</p>"),
        (r"\[x\]", '<p><span class="math display">x</span></p>'),
        (r"\textbf{<b>} & \cref{<i>}", "<p><strong>&lt;b&gt;</strong> &amp; &lt;i&gt;</p>"),
    ],
)
def test_prose_is_rendered(latex, html):
    assert prose_html(latex) == html


@pytest.mark.parametrize(
    "latex", ["words $x", r"words \emph", "words {" * 2000, r"\end{x} words \frac", "} words"]
)
def test_malformed_prose_keeps_its_words(latex):
    assert "words" in prose_html(latex)


def test_a_title_for_the_graph_keeps_its_formulas():
    assert title_text(r"H\"older for $\ell^p$") == r"Hölder for $\ell^p$"


def test_prices_in_a_message_are_not_a_formula():
    assert inline_html("$3 of $5 for `x`") == "$3 of $5 for <code>x</code>"


def test_lean_links_nodes_but_not_comments():
    html = lean_html("exact step.mp h -- step", {"step": "/step"})
    assert html.count("<a ") == 1
    assert '<a href="/step" data-node="step">step</a>.mp' in html


def test_a_finding_stands_under_its_line():
    html = listing_html("first\nsecond\nthird", {2: ["<wrong>"]})
    assert html.index("second") < html.index("&lt;wrong&gt;") < html.index("third")


def test_a_diff_marks_what_went_and_what_came():
    html = diff_html("same\nold", "same\nnew")
    assert (
        '<span class="removed" data-line="−">old</span><span class="added" data-line="+">new</span>' in html
    )


def test_a_diff_points_at_the_one_symbol_that_changed():
    html = diff_html("a < b + c", "a ≤ b + c")
    assert html.count("<mark>") == 2 and "<mark>&lt;</mark>" in html and "<mark>≤</mark>" in html


def test_a_name_with_very_many_parts_is_linked_like_any_other():
    assert 'data-node="a"' in lean_html("#check a" + ".b" * 2000, {"a": "/a"})
