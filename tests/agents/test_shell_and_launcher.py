"""`marathon agent`, on the real stack."""

import json
import re
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import psutil
from django.utils import timezone

from agents.records import Limits, RoleSettings, SourceFile, Target
from marathon import steering
from marathon.models import AgentToken, Issue
from marathon.outside.client import Client
from tests.agents.outsiders import agent, command, shell
from tests.marathon.scenario import (
    BY_UNFOLDING,
)
from tests.scripted import story


def test_a_launched_command_that_hangs_loses_its_claim_at_the_limit_on_time(scenario):
    scenario.start(roles={"reviewer": RoleSettings("", staff="outside", limits=Limits(seconds=600))})
    launcher = agent(scenario, "reviewer", launches=True)
    launched = Client(launcher.url, launcher.call("claim", {"wait": 50}).facts["token"])
    assert not launched.call("hold").failed
    AgentToken.objects.update(created=timezone.now() - timedelta(seconds=600))
    held = launched.call("hold")
    assert (held.refusal, "its limit of 600 seconds" in held.text) == ("Failed", True)


def test_the_same_calls_work_from_a_shell(scenario):
    scenario.start_approved()
    client = agent(scenario, "worker")
    claimed = shell(client, "claim", "--node", "double_even")
    assert re.search("# You are a Worker.*# Your tools.*# Your task", claimed.stdout, re.DOTALL)
    assert "try_tactics: " in claimed.stdout
    assert "  candidates (list of strings)" in claimed.stdout
    assert 'As JSON: {"tactics": "...", "lemmas": [{"lean": "...", ' in claimed.stdout

    assert "closes the goal" in shell(client, "call", "try_tactics", 'candidates:=["grind [double]"]').stdout
    assert shell(client, "call", "check_proof", '{"tactics": "rfl"}').returncode == 1
    assert "not valid JSON" in shell(client, "call", "note", r'{"text": "\cref"}').stderr
    merged = shell(client, "call", "submit_proof", "summary=Unfold it", "tactics@-", stdin=BY_UNFOLDING)
    assert (merged.returncode, scenario.run.proved) == (0, 1)
    assert "Run `marathon agent claim` for the next." in merged.stdout
    assert shell(client, "call", "list_nodes").returncode == 2
    assert shell(client, "claim", "--node", "double_even", "--wait", 0).returncode == 1
    steering.cancel(scenario.run, "ada")
    assert shell(client, "claim").returncode == 2


def test_launched_agents_take_a_source_to_a_certificate_with_no_key(scenario, tmp_path):
    given = {"targets": (Target("", story.TARGETS),), "source": (SourceFile("main.tex", story.SOURCE),)}
    scenario.start("", waive_approval=True, **given)
    log, words = tmp_path / "log", [sys.executable, "-m", "tests.agents.shell_agent"]
    launched = shell(agent(scenario, launches=True), "run", "-j", 3, "--", *words, log, "{mcp}")

    assert (launched.returncode, scenario.run.state) == (0, "complete"), launched.stderr
    assert Issue.objects.filter(defect="source_gap").count() == 1
    seen = [json.loads(line) for line in log.read_text().splitlines()]
    assert {each["role"] for each in seen} == {"blueprinter", "reviewer", "refiner", "worker"}
    assert len({each["token"] for each in seen}) == len({each["folder"] for each in seen}) == len(seen)
    assert all(
        each["configured"] and not each["files"] and not Path(each["folder"]).exists() for each in seen
    )


def test_the_launcher_backs_off_from_a_failing_command_and_gives_its_claims_back(scenario, tmp_path):
    scenario.start()
    client = agent(scenario, "reviewer", launches=True)
    failing = "sh", "-c", 'date +%s >> "$0"; false', tmp_path / "starts"
    with subprocess.Popen(
        **command(client, "run", "-j", 3, "--", *failing, stderr=subprocess.PIPE)
    ) as launcher:
        said = [launcher.stderr.readline() for _ in range(6)]
        launcher.terminate()
    assert re.findall(r"status 1 and no result. Waiting (\d) s", "".join(said))[:2] == ["1", "2"]
    first, *_, last = map(int, (tmp_path / "starts").read_text().split())
    assert last > first, "the idle slots wait too"
    assert scenario.run.attempts.get(role="reviewer").state == "queued"


def test_an_interrupt_ends_the_launchers_commands(scenario):
    scenario.start()
    client = agent(scenario, "reviewer", launches=True)
    with subprocess.Popen(**command(client, "run", "--", "sleep", 600)) as launcher:
        (child,) = scenario.until(psutil.Process(launcher.pid).children)
        launcher.send_signal(signal.SIGINT)
    assert not child.is_running()
    assert scenario.run.attempts.get(role="reviewer").state == "queued"
