"""How quickly the graph page opens, shows a change and opens a node: Chromium against the real server.

    python -m benchmarks.dashboard [--json] [--shape FILE] [NODES ...]

graph_ready_s   from navigation, with an empty cache, to the first frame after the graph is drawn
update_ms       from before a status change is written to the first frame after it is drawn,
                with 50 other websockets open on the run
node_panel_ms   from choosing a node to the first frame after its typeset panel is shown
dot_s           Graphviz laying out the same graph, if it is installed; null when it passes 60 s
slowest_page    of the run's other pages, as the server answers them

Each is a median. The largest run has 100,000 events.
"""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playwright.sync_api import Browser, Page, sync_playwright
from websockets.sync.client import connect

from benchmarks.harness import options, served, show, throwaway_home
from tests.chromium import QUIET, find_chromium

if TYPE_CHECKING:
    from benchmarks.invented_run import Vertex
    from marathon.models import Run

OTHER_SOCKETS = 50
DOT_SECONDS = 60
SAMPLES = 9
PAGES = ("nodes/", "nodes/?sort=-cost", "reading/", "review/", "issues/", "pulls/", "attempts/", "timeline/")
PAGES += ("timeline/?page=999999", "timeline/?q=bound_7", "charts/", "charts.json")

# Resolves with the clock's time in the frame after a condition first holds.
WHEN = """window.when = (holds) => new Promise((resolve) => {
  const look = () => requestAnimationFrame(holds() ? () => resolve(Date.now()) : look);
  look();
});
window.ready = when(() => document.getElementById("graph")?.ariaBusy === "false");"""
WATCH_STATUS = """() => {
  const count = document.querySelector('.legend [data-status="working"] b');
  const before = count.textContent;
  window.changed = when(() => count.textContent !== before);
}"""
OPEN_NODE = """async (name) => {
  const search = document.getElementById("search");
  search.value = name;
  search.dispatchEvent(new Event("input"));
  await new Promise((resolve) => setTimeout(resolve, 300));
  const start = Date.now();
  document.querySelector("#matches button").click();
  const shown = () => document.querySelector("#panel:not([hidden]) header code")?.textContent;
  return await when(() => shown() === name) - start;
}"""


@contextmanager
def _server() -> Iterator[tuple[str, dict[str, str]]]:
    """The address of a web server in a throwaway home, and the cookie of a signed-in user."""
    # Playwright runs an event loop in this thread.
    with throwaway_home(DJANGO_ALLOW_ASYNC_UNSAFE="true"), served(workers=False) as url:
        from django.conf import settings
        from django.contrib.auth.models import User
        from django.test import Client

        client = Client()
        client.force_login(User.objects.create_superuser("benchmark"))
        name = settings.SESSION_COOKIE_NAME
        yield url, {"name": name, "value": client.cookies[name].value}


def _update_ms(page: Page, run: "Run") -> Iterator[float]:
    from marathon.record.events import emit, locked

    for node in run.nodes.filter(status="open")[:SAMPLES]:
        time.sleep(0.5)
        page.evaluate(WATCH_STATUS)
        start = time.time()
        with locked(run.pk, hasten=False) as current:
            node.activity = "working"
            emit(current, "attempt.started", "benchmark", f"Started on {node}", node)
        yield page.evaluate("changed") - 1000 * start


def _page_ms(page: Page, address: str) -> float:
    start = time.perf_counter()
    assert page.request.get(address).ok, address
    return 1000 * (time.perf_counter() - start)


def _measure(browser: Browser, url: str, cookie: dict[str, str], run: "Run") -> dict[str, Any]:
    address, ready = f"{url}/runs/{run.pk}/", []
    with ExitStack() as stack:
        for _ in range(3):
            stack.close()
            context = stack.enter_context(browser.new_context(viewport={"width": 1440, "height": 900}))
            context.add_cookies([{"name": cookie["name"], "value": cookie["value"], "url": url}])
            context.add_init_script(WHEN)
            page = context.new_page()
            page.goto(address, wait_until="commit")
            ready.append(page.evaluate("async () => await ready - performance.timeOrigin") / 1000)
        socket, headers = (
            f"ws{url[4:]}/live/{run.pk}/",
            {"Cookie": "{name}={value}".format(**cookie), "Origin": url},
        )
        others = [
            stack.enter_context(connect(socket, additional_headers=headers, proxy=None))
            for _ in range(OTHER_SOCKETS)
        ]
        update = statistics.median(_update_ms(page, run))
        assert all(other.recv(timeout=5) for other in others)
        names = list(run.nodes.order_by("pk").values_list("name", flat=True))
        panel = statistics.median(
            page.evaluate(OPEN_NODE, name) for name in names[5 :: len(names) // SAMPLES]
        )
        pages = {path: statistics.median(_page_ms(page, address + path) for _ in range(3)) for path in PAGES}
    slowest = max(pages, key=pages.__getitem__)
    return {
        "graph_ready_s": round(statistics.median(ready), 2),
        "update_ms": round(update),
        "node_panel_ms": round(panel),
        "slowest_page": slowest,
        "pages_ms": {path: round(ms) for path, ms in pages.items()},
    }


def _dot(shape: "list[Vertex]") -> dict[str, float | None]:
    if not shutil.which("dot"):
        return {}
    lines = (
        f"{index}; " + "".join(f"{up} -> {index}; " for up in each.parents)
        for index, each in enumerate(shape)
    )
    source, start = f"digraph {{ {''.join(lines)} }}".encode(), time.perf_counter()
    try:
        subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, timeout=DOT_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        return {"dot_s": None}
    return {"dot_s": round(time.perf_counter() - start, 2)}


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("nodes", nargs="*", type=int, default=[200, 2000, 30000])
    parser.add_argument("--shape", type=Path, help='a real graph instead: {"nodes": [{"kind", "parents"}]}')
    parser.add_argument("--no-dot", action="store_true", help="leave Graphviz out")
    args = parser.parse_args()
    with _server() as (url, cookie), sync_playwright() as playwright:
        from benchmarks.invented_run import Vertex, grow, invent

        shapes = [grow(size) for size in args.nodes]
        if args.shape:
            shapes = [
                [
                    Vertex(each["kind"], each["parents"])
                    for each in json.loads(args.shape.read_text())["nodes"]
                ]
            ]
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=QUIET)
        for shape in shapes:
            run = invent(shape, events=len(shape) * 10 // 3)
            row = {
                "nodes": len(shape),
                **_measure(browser, url, cookie, run),
                **({} if args.no_dot else _dot(shape)),
            }
            show(row, args.json)


if __name__ == "__main__":
    main()
