"""Each feature, timed through each interface that has it."""

import base64
import json
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.interfaces import inputs
from benchmarks.interfaces.callers import Server, command
from ci.item import Item
from marathon.exports.formats import FORMATS

TARGET = "Each sieve estimate holds."
OUTSIDE = {role: {"staff": "outside"} for role in ("blueprinter", "worker", "refiner")}
PATIENCE_SECONDS = 1800
TACTICS = {"check": "omega", "submit": "skip\nomega"}  # unlike, or the second verdict would be known
TITLE = {"title": "Prove"}

# By feature and interface, then by the input's size. 0 stands for no particular size.
seconds: defaultdict[tuple[str, str], dict[int, float]] = defaultdict(dict)


@contextmanager
def timed(feature: str, interface: str, size: int = 0) -> Iterator[None]:
    started = time.perf_counter()
    yield
    taken = seconds[feature, interface][size] = time.perf_counter() - started
    what = f"{feature}, {interface}" + f", {size} nodes" * bool(size)
    print(f"{taken:7.2f} s  {what}", file=sys.stderr)


class Trial:
    """The parts, at one size."""

    def __init__(self, server: Server, size: int, seed: int) -> None:
        self.server, self.size, self.seed = server, size, seed
        self.page, self.api = server.page, server.api

    def timed(self, feature: str, interface: str) -> Any:
        return timed(feature, interface, self.size)

    def form(self, **fields: str) -> dict[str, Any]:
        model = self.api("/models")[0]["model"]
        return {"model": model, "budget": 5, "workers": 16, "policy": "eager", "targets": TARGET, **fields}

    def start(self, **fields: object) -> int:
        return self.api("/runs", {"targets": [{"statement": TARGET}], "roles": OUTSIDE, **fields})["id"]

    def until(self, path: str, holds: Callable[[Any], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(answer := self.api(path)):
            assert time.monotonic() < deadline and "'state': 'failed'" not in str(answer), answer
            time.sleep(0.2)

    def cancel_all(self) -> None:
        for run in self.api("/runs?limit=1000")["items"]:
            if not run["ended"]:
                self.api(f"/runs/{run['id']}/cancel", {})

    def intake(self) -> None:
        paper = inputs.paper(self.size, self.seed)
        Path("paper.zip").write_bytes(paper)
        with self.timed("intake: list a paper's theorems", "page"):
            assert "-ticked" in self.page("/runs/new/", self.form(read=""), source_file=("paper.zip", paper))
        with self.timed("intake: list a paper's theorems", "CLI"):
            assert len(json.loads(command("inspect", "--json", "paper.zip"))["statements"]) == self.size
        with self.timed("intake: start from a paper", "page"):
            assert 'id="graph"' in self.page("/runs/new/", self.form(), source_file=("paper.zip", paper))
        with self.timed("intake: start from a paper", "CLI"):
            command("run", "--source", "paper.zip", "--tick", "res:0")
        with self.timed("intake: start from a paper", "API"):
            run = self.start(source=[{"path": "paper.zip", "base64": base64.b64encode(paper).decode()}])
        for interface in ("MCP", "CLI"):
            agent = self.server.agent(run, "blueprinter", interface)
            with self.timed("intake: claim the drafting", interface):
                agent("claim")
            with self.timed("intake: read a labelled result", interface):
                assert "proof" in agent("read_source", at=f"res:{self.size - 1}")
            with self.timed("search: the paper", interface):
                assert "minor arcs" in agent("search_source", text="minor arcs")
            agent("release")

    def files(self) -> None:
        """The commands that need no server. Each starts Lean and loads the whole file."""
        Path("Blueprint.lean").write_text(inputs.development(self.size, self.seed).text, "utf-8")
        with self.timed("import: check a blueprint", "CLI"):
            command("check", "Blueprint.lean")
        with self.timed("probes: load and probe every target", "CLI"):
            command("probe", "Blueprint.lean")

    def proving(self) -> None:
        """One run, from a blueprint with four open lemmas to its certificate."""
        made = inputs.development(self.size, self.seed)
        with self.timed("import: check a blueprint", "API"):
            with self.timed("import: hand a blueprint over", "API"):
                run = self.start(blueprint=made.text)
            at = f"/runs/{run}"
            self.until(at, lambda now: now["revision"])
        with self.timed("probes: every target", "API"):
            self.until(at, lambda now: now["needs"] == "approval")
            self.until(f"{at}/review", lambda targets: all(each["flags"] is not None for each in targets))
        with self.timed("probes: read the review", "page"):
            self.page(f"{at}/review/")
        with self.timed("probes: read the review", "API"):
            seen = {each["name"]: each["fingerprint"] for each in self.api(f"{at}/review")}
        self.api(f"{at}/review/approve", {"fingerprints": seen})
        self._restate(run, made.open)
        self._prove(run, made.open)
        with self.timed("certificate: check the whole file", "API"):
            self.until(at, lambda now: now["state"] == "complete")
        with self.timed("certificate: read", "page"):
            self.page(f"{at}/certificate/")
        with self.timed("certificate: read", "API"):
            assert len(self.api(f"{at}/certificate")["targets"]) == len(seen)
        self._hand_over(made)

    def _restate(self, run: int, names: list[str]) -> None:
        """Each lemma has finished users, which Lean must check again."""
        at, feature = f"/runs/{run}", "Refiner change: restate a lemma"
        prose = {"title": "Restated", "statement": "A weaker bound.", "proof": "Clear."}
        stated = [inputs.statement(name, 10**4) for name in names]
        version = re.findall(r'name="version" value="(\d+)"', self.page(f"{at}/edit/{names[0]}"))[0]
        form = {**prose, "code": f"{stated[0]} := by\n  sorry", "version": version, "action": "submit"}
        with self.timed(feature, "page"):
            self.page(f"{at}/edit/{names[0]}", form)
        put = {
            "type": "Put",
            "text": Item.node("lemma", names[1], f"{stated[1]} := by\n  sorry", **prose).text,
        }
        with self.timed(feature, "API"):
            self.api(f"{at}/pulls", {"title": "Restate", "change": {"type": "Edits", "edits": [put]}})
        for interface, name, lean in zip(("MCP", "CLI"), names[2:], stated[2:], strict=True):
            issue = self.api(f"{at}/issues", {"title": "Too strong", "nodes": [name]})["number"]
            agent = self.server.agent(run, "refiner", interface)
            with self.timed("Refiner change: from issue to claim", interface):
                agent("claim", wait=50)
            defect = {"issue": issue, "kind": "drift", "explanation": "The constant was wrong."}
            with self.timed(feature, interface):
                agent("write_nodes", nodes=[{"lean": lean, **prose}])
                agent("submit_repair", summary="Restate", defects=[defect])
        assert self.api(at)["revision"] == 1 + len(names)

    def _prove(self, run: int, names: list[str]) -> None:
        at = f"/runs/{run}"
        with self.timed("search: nodes", "page"):
            assert "sieve_" in self.page(f"{at}/nodes/?q=sieve+estimate")
        with self.timed("search: nodes", "API"):
            assert self.api(f"{at}/nodes?q=sieve+estimate")["items"]
        for verb in ("check", "submit"):
            with self.timed(f"gate: {verb} a proof", "page"):
                self.page(f"{at}/prove/{names[0]}", {"tactics": TACTICS[verb], "action": verb})
            change = {"change": {"type": "Proof", "node": names[1], "tactics": TACTICS[verb]}}
            with self.timed(f"gate: {verb} a proof", "API"):
                self.api(*((f"{at}/checks", change) if verb == "check" else (f"{at}/pulls", change | TITLE)))
        for interface, name in zip(("MCP", "CLI"), names[2:], strict=True):
            agent = self.server.agent(run, "worker", interface)
            with self.timed("gate: claim a node", interface):
                agent("claim", node=name, wait=50)
            with self.timed("search: nodes and library", interface):
                assert "sieve" in agent("search", query=f"sieve estimate le add {interface}")
            with self.timed("gate: check a proof", interface):
                agent("check_proof", tactics=TACTICS["check"])
            with self.timed("gate: submit a proof", interface):
                agent("submit_proof", summary="Prove", tactics=TACTICS["submit"])
        assert self.api(at)["revision"] == 1 + 2 * len(names)

    def _hand_over(self, made: inputs.Development) -> None:
        """The check that follows is the same as through the API, and is cancelled."""
        Path("Blueprint.lean").write_text(made.text, "utf-8")
        with self.timed("import: hand a blueprint over", "page"):
            upload = ("Blueprint.lean", made.text.encode())
            assert 'id="graph"' in self.page("/runs/new/", self.form(), blueprint_file=upload)
        self.cancel_all()
        with self.timed("import: hand a blueprint over", "CLI"):
            command("run", "--targets", "targets.txt", "--blueprint", "Blueprint.lean")

    def _long_run(self) -> tuple[int, int]:
        """An invented record, with a revision for each of two thirds of its nodes, and the middle one."""
        from django.db.models import TextField, Value
        from django.db.models.functions import Cast, Concat, Replace

        from benchmarks.invented_run import grow, invent
        from marathon import environments, steering

        run = invent(grow(self.size, self.seed), events=20 * self.size)
        # Its nodes share their prose, which a cache would typeset once.
        own = Concat(Value("variables, at step "), Cast("pk", TextField()), output_field=TextField())
        run.versions.update(text=Replace("text", Value("variables"), own, output_field=TextField()))
        steering.pause(run, "benchmark")
        type(run).objects.filter(pk=run.pk).update(environment=environments.core())
        return run.pk, run.revision // 2

    def exports(self) -> None:
        run, _ = self._long_run()
        for name in FORMATS:
            with self.timed(f"export: {name}", "page"):
                assert not self.page(f"/runs/{run}/export/{name}")
            with self.timed(f"export: {name}", "CLI"):
                command("export", run, name)
        run, _ = self._long_run()
        for name in FORMATS:
            with self.timed(f"export: {name}", "API"):
                self.api(f"/runs/{run}/exports/{name}")

    def history(self) -> None:
        run, middle = self._long_run()
        at = f"/runs/{run}"
        for feature, page, operation in (
            ("an earlier revision", f"graph.json?revision={middle}", f"blueprint?revision={middle}"),
            ("a pull request", f"pulls/{middle}/", f"pulls/{middle}"),
            ("the events", "timeline/", "events"),
            ("search the events", "timeline/?q=bound_7", "events?q=bound_7"),
            ("the attempts", "attempts/", "attempts"),
        ):
            with self.timed(f"history: {feature}", "page"):
                self.page(f"{at}/{page}")
            with self.timed(f"history: {feature}", "API"):
                self.api(f"{at}/{operation}")
        with self.timed("history: fork at a revision", "page"):
            assert 'id="graph"' in self.page(f"/runs/new/?parent={run}&revision={middle}", self.form())
        self.cancel_all()
        with self.timed("history: fork at a revision", "API"):
            self.start(from_run=run, from_revision=middle + 1)
        self.cancel_all()
        with self.timed("history: fork at a revision", "CLI"):
            command("run", "--from-run", run, "--revision", middle - 1)
