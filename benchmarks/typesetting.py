"""How many of the formulas in a paper's statements typeset: the dashboard's own rendering, in Chromium.

    python -m benchmarks.typesetting [--json] [--failures] [SOURCE ...]

Each source is a file, a folder or an archive. Where one holds several documents, all are counted.
"""

import re
from pathlib import Path
from typing import Any

from django.utils.html import json_script
from playwright.sync_api import Page, Route, sync_playwright

from agents import sources
from benchmarks.harness import options, show
from dashboard.rendering.prose import FORMULA, prose_html
from marathon.home import ASSETS
from tests.chromium import QUIET, find_chromium

TYPESET = """async () => {
  (await import("/js/math.js")).typeset(document);
  const unparsed = [...document.querySelectorAll(".math.unparsed")];
  return [document.querySelectorAll(".math").length, unparsed.map((each) => [each.textContent, each.title])];
}"""


def _papers(path: Path) -> list[sources.Paper]:
    try:
        return [sources.read(path)]
    except sources.SeveralRoots as several:
        return [sources.read(path, root) for root in several.candidates]


def measure(page: Page, paper: sources.Paper) -> dict[str, Any]:
    html = json_script(paper.macros, "macros") + '<script src="/vendor/katex/katex.min.js"></script>'
    html += "".join(f"<div>{prose_html(statement.text)}</div>" for statement in paper.statements)

    def serve(route: Route) -> None:
        if name := route.request.url.split("/", 3)[3]:
            route.fulfill(path=ASSETS / "static" / name)
        else:
            route.fulfill(body=f"<!doctype html>{html}", content_type="text/html; charset=utf-8")

    page.route("**/*", serve)
    page.goto("http://paper.invalid/")
    count, failures = page.evaluate(TYPESET)
    # A statement whose LaTeX cannot be parsed shows as source, formulas and all.
    lost = re.findall(FORMULA, "\n".join(page.locator(".plain").all_text_contents()), flags=re.DOTALL)
    failures += [[formula, "Its statement shows as source."] for formula in lost]
    total = count + len(lost)
    return {"root": paper.root, "formulas": total, "typeset": total - len(failures), "failures": failures}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("source", nargs="+", type=Path)
    parser.add_argument("--failures", action="store_true", help="list each formula that shows as source")
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=QUIET)
        rows = [
            {"source": path.name, **measure(browser.new_page(), paper)}
            for path in args.source
            for paper in _papers(path)
        ]
    rows.append({"source": "all", **{key: sum(row[key] for row in rows) for key in ("formulas", "typeset")}})
    for row in rows:
        failures = row.pop("failures", [])
        row["percent"] = round(100 * row["typeset"] / row["formulas"], 2) if row["formulas"] else None
        show(row, args.json)
        for formula, message in failures if args.failures else ():
            print(f"  {' '.join(formula.split())[:100]}\n    {message[:150]}")


if __name__ == "__main__":
    main()
