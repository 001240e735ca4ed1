"""A run as one HTML file, made of the dashboard's own parts, that opens from disk with no network."""

from collections import Counter

from django.template.loader import render_to_string
from django.utils import timezone

from dashboard.rendering.nodes import node_url, typeset
from dashboard.rendering.prose import title_text
from dashboard.report import inlining
from dashboard.views import certificate
from marathon.models import Issue, Run, Status
from marathon.record import inheriting

_STYLES = (
    "vendor/katex/katex.min.css",
    *(f"css/{name}.css" for name in ("base", "components", "text", "graph", "report")),
)
_SCRIPT = "js/report.js"


def page(run: Run) -> bytes:
    nodes = list(run.nodes.present().select_related("current").order_by("current__position"))
    versions = [node.current for node in nodes if node.current]
    counts = Counter(node.status for node in nodes)
    modules = inlining.import_map(_SCRIPT)
    context = {
        "run": run,
        "now": timezone.now(),
        "graph": [
            {"name": node.name, "title": title_text(version.title), "kind": version.kind}
            | {"status": node.status, "parents": version.parents, "reopened": 0}
            for node, version in zip(nodes, versions, strict=True)
        ],
        "legend": [(each, counts[each]) for each in Status if counts[each] and each != Status.DEFINITION],
        "results": zip(range(1, len(nodes) + 1), nodes, typeset(run, versions), strict=True),
        "gaps": inheriting.source_gaps(run),
        "open_issues": run.issues.filter(state=Issue.State.OPEN).count(),
        "cited": [node for node in nodes if node.status == Status.CITED],
        **certificate.shown(run),
        "styles": [inlining.style(path) for path in _STYLES],
        "icon": inlining.address("icon.svg"),
        "katex": inlining.address("vendor/katex/katex.min.js"),
        "modules": modules,
        "modules_hash": inlining.policy_hash(modules),
        "script": _SCRIPT,
    }
    # The parts link to the pages of nodes, which here are places in this file. Nobody's text can match:
    # its quotes are escaped.
    to_page = f'href="{node_url(run, "x").removesuffix("x")}'
    return render_to_string("report/page.html", context).replace(to_page, 'href="#node-').encode()
