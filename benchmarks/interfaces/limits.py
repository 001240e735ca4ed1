"""How soon each interface refuses input that is past a limit."""

import base64
from collections.abc import Callable
from pathlib import Path

from agents.sources.uploads import MAX_UPLOAD_BYTES
from benchmarks.interfaces import inputs
from benchmarks.interfaces.callers import command
from benchmarks.interfaces.trial import TARGET, TITLE, Trial, timed
from ci.gate import MAX_ITEM_LENGTH, MAX_ITEMS
from ci.item import Item
from ci.text import MAX_TEXT_BYTES
from marathon.outside.client import MAX_CALL_BYTES


def refuse_all(trial: Trial) -> None:
    """Input just past each stated limit. The answer must name the limit."""
    page, api, form = trial.page, trial.api, trial.form
    run = ("run", "--targets", "targets.txt")

    def refused(what: str, limit: str, **ways: Callable[[], object]) -> None:
        for interface, send in ways.items():
            with timed(f"refusal: {what}", interface):
                answer = str(send())
            assert limit in answer, (what, interface, answer[-2000:])

    def new_run(status: int = 400, **fields: object) -> object:
        return api("/runs", {"targets": [{"statement": TARGET}], **fields}, status)

    huge = "word " * (MAX_UPLOAD_BYTES // 5 + 1)
    Path("huge.txt").write_text(huge)
    refused(
        "an upload past 64 MB",
        " MB",
        page=lambda: page("/runs/new/", form(), source_file=("huge.txt", huge.encode())),
        API=lambda: new_run(413, source=[{"path": "huge.txt", "text": huge}]),
        CLI=lambda: command(*run, "--source", "huge.txt", code=2),
    )
    long = inputs.paper(MAX_TEXT_BYTES // 2500, trial.seed)
    Path("long.zip").write_bytes(long)
    refused(
        "a paper past 8 MB of text",
        "8 MB",
        page=lambda: page("/runs/new/", form(), source_file=("long.zip", long)),
        API=lambda: new_run(source=[{"path": "long.zip", "base64": base64.b64encode(long).decode()}]),
        CLI=lambda: command(*run, "--source", "long.zip", code=2),
    )
    node = Item.node(
        "theorem", "tNAME", "theorem tNAME : True := by\n  sorry", title="T", statement="T."
    ).text
    many = "import Architect\n\n" + "\n\n".join(node.replace("NAME", str(n)) for n in range(MAX_ITEMS + 1))
    Path("Many.lean").write_text(many, "utf-8")
    refused(
        "a blueprint past 50,000 nodes",
        "50,000 nodes",
        page=lambda: page("/runs/new/", form(), blueprint_file=("Many.lean", many.encode())),
        API=lambda: new_run(blueprint=many),
        CLI=lambda: command(*run, "--blueprint", "Many.lean", code=2),
    )
    made = inputs.development(trial.size, trial.seed)
    number = trial.start(blueprint=made.text, waive_approval=True)
    at, tactics = f"/runs/{number}", "skip\n" * (MAX_ITEM_LENGTH // 5) + "omega"
    trial.until(at, lambda now: now["state"] == "proving")
    mcp, shell = (trial.server.agent(number, "worker", interface) for interface in ("MCP", "CLI"))
    for agent in (mcp, shell):
        agent("claim", wait=50)
    proof = {"type": "Proof", "node": made.open[0], "tactics": tactics}
    refused(
        "a proof past 500,000 characters",
        "500,000 characters",
        page=lambda: page(f"{at}/prove/{made.open[0]}", {"tactics": tactics, "action": "submit"}),
        API=lambda: api(f"{at}/pulls", {"change": proof, **TITLE}),
        MCP=lambda: mcp("check_proof", code=1, tactics=tactics),
        CLI=lambda: shell("check_proof", code=1, tactics=tactics),
    )
    call = "x" * MAX_CALL_BYTES
    refused("an agent's call past 4 MB", "4 MB", CLI=lambda: shell("check_proof", code=2, tactics=call))
    trial.cancel_all()
