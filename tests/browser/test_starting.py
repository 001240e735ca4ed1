"""Ways into a run, and into a Lean environment, with no model."""

import re

import pytest
from django.conf import settings
from playwright.sync_api import expect

from ci.mathlib import DEFAULT_TAG
from marathon.models import Run
from tests.browser import graph
from tests.scripted import story

PAPER = r"""\documentclass{article}
\newcommand{\Z}{\mathbb{Z}}
\newtheorem{theorem}{Theorem}
\begin{document}
\begin{equation}\label{eq:main} f(2x) + 2f(y) = f(f(x + y)) \end{equation}
\begin{theorem} Each $f : \Z \to \Z$ that satisfies \eqref{eq:main} is affine. \end{theorem}
\begin{theorem} There are \emph{infinitely} many. \end{theorem}
\end{document}
"""


@pytest.fixture(autouse=True)
def keyless(stack, sign_in):
    stack.start()
    sign_in()


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_the_example_starts_in_one_click_and_is_proved_live(page):
    page.get_by_role("button", name="Run the example").dblclick()
    page.get_by_role("link", name="Review the targets").click()
    expect(page.locator(".probes")).to_contain_text(["No probe raised a flag"] * 3)
    press(page, "Approve all 3")
    assert len(graph.drawn(page)) >= 20
    expect(page.get_by_role("button", name="Verified")).not_to_have_text("Verified0")
    assert Run.objects.get().cost == 0


def test_a_theorem_is_ticked_in_an_uploaded_paper_and_a_refused_blueprint_is_mended(page, tmp_path):
    (paper := tmp_path / "my paper.tex").write_text(PAPER)
    page.get_by_role("link", name="Start from your own paper").click()
    page.get_by_label("Title", exact=True).fill("Affine solutions")
    page.get_by_label("Upload files").set_input_files(paper)
    first = page.locator(".ticks > li").first
    expect(first.locator(".katex .mathbb").first).to_be_visible()
    first.get_by_role("checkbox").check()
    assert "f(2x)" in first.get_by_label("Context").input_value()
    page.get_by_label("Workers may try").select_option("leaves")
    page.reload()
    expect(first.get_by_role("checkbox")).to_be_checked()
    expect(page.get_by_label("Workers may try")).to_have_value("leaves")

    blueprint = page.get_by_label("Blueprint", exact=True)
    blueprint.fill("def lonely := 1")
    press(page, "Start the run")
    expect(page.get_by_role("alert")).to_contain_text("The blueprint has no target")
    expect(first.get_by_role("checkbox")).to_be_checked()
    expect(blueprint).to_have_value("def lonely := 1")
    faulty = story.blueprint().replace("f 0 + 2 * f y", "f 0 + 2 * g y")
    blueprint.fill(faulty)
    press(page, "Start the run")

    page.get_by_role("link", name="Mend the blueprint").click()
    expect(page.locator(".faulty + .finding")).to_contain_text("Unknown identifier `g`")
    expect(blueprint).to_have_value(faulty)
    blueprint.fill(story.blueprint())
    press(page, "Start again")
    page.get_by_role("link", name="Review the targets").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Affine solutions")
    expect(page.locator(".facing .prose").first).to_contain_text("is affine")
    expect(page.locator(".math.unparsed")).to_have_count(0)


def test_the_mathlib_button_shows_why_it_failed_without_a_reload(page):
    # Where elan is installed, this stops the build before it downloads anything.
    (settings.MARATHON_HOME / "environments" / f"mathlib-{DEFAULT_TAG}" / "in the way").mkdir(parents=True)
    page.get_by_text("owner").click()
    page.get_by_role("link", name="Lean environments").click()
    press(page, "Create")
    expect(page.locator("#builds .pill")).to_have_text("Failed")
    expect(page.locator("#builds .failed")).to_contain_text(re.compile("Install elan|is not empty"))
