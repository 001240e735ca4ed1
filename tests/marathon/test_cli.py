"""`marathon run` and `marathon status`, with no API key, in a home of their own."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from ci.environment import Environment
from tests.marathon.scenario import DOUBLE, EVEN, GROWS, MAIN, SMALL, blueprint


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "my targets.txt").write_bytes(
        "\ufeffThe double of $n$ is even,\r\nand at least $n$.".encode()
    )
    (tmp_path / "Draft.lean").write_bytes(SMALL.replace("\n", "\r\n").encode())
    return ["--targets", tmp_path / "my targets.txt", "--blueprint", tmp_path / "Draft.lean"]


def test_after_sigkill_of_everything_status_finishes_the_run_and_the_export_builds(
    marathon, inputs, tmp_path
):
    variables = {**os.environ, "MARATHON_HOME": str(tmp_path / "home"), "MARATHON_LEASE_SECONDS": "3"}
    command = [sys.executable, "-m", "marathon", "run", *inputs, "--approve", "--wait"]
    with psutil.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as first:
        assert any(line.startswith(("[1/3]", "[2/3]", "[3/3]")) for line in first.stderr)
        everything = [first, *first.children(recursive=True)]
        for signal in (psutil.Process.suspend, psutil.Process.kill):
            for process in everything:
                with suppress(psutil.NoSuchProcess):
                    signal(process)

    out = tmp_path / "the export"
    finished = marathon("status", 1, "--wait", "--out", out, "--json")
    assert finished.returncode == 0, finished.stderr
    expected = {
        "id": 1,
        "state": "complete",
        "nodes": {"total": 3, "proved": 3, "verified": 3},
        "cost_usd": 0,
    }
    assert json.loads(finished.stdout).items() >= expected.items()
    assert json.loads((out / "certificate.json").read_text())["targets"][0]["approval"]["waived"]
    fork = json.loads(marathon("run", "--from-run", 1, "--revision", 2, "--json").stdout)
    assert (fork["id"], fork["nodes"]["proved"]) == (2, 1)
    tools = Environment.core().prepare().lean.parent
    path = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    built = subprocess.run([tools / "lake", "build"], cwd=out, env=path, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout
    assert "sorry" not in built.stdout + (out / "Blueprint.lean").read_text()


def in_a_terminal(home, *arguments):
    """The exit code, and all that the terminal was sent."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "marathon", *map(str, arguments)]
    variables = {**os.environ, "MARATHON_HOME": str(home)}
    with subprocess.Popen(command, env=variables, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a terminal says that it has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return process.returncode, shown.decode()


def test_a_run_shows_its_progress_stops_for_a_person_and_can_be_steered(marathon, inputs, tmp_path):
    code, shown = in_a_terminal(tmp_path / "home", "run", *inputs, "--wait")
    assert code == 1, shown
    assert "\r\x1b[K···················· 0/3  $0.00  " in shown
    assert "Run 1: approval. 0 of 3 nodes proved" in shown
    assert "Waiting for a person to approve main." in shown

    paused = json.loads(marathon("steer", 1, "--pause", "--budget", "$7", "--json").stdout)
    assert (paused["state"], paused["needs"], paused["budget_usd"]) == ("paused", "resume", 7)
    resumed = marathon("steer", 1, "--resume")
    assert (resumed.returncode, "No worker is running" in resumed.stdout) == (0, True)
    unknown = marathon("status", 7, "--json")
    assert (unknown.returncode, unknown.stdout, unknown.stderr) == (2, "", "marathon: There is no run 7.\n")


def test_bad_input_is_named_before_any_service_starts(marathon, inputs, tmp_path):
    (tmp_path / "empty.txt").write_text(" \n")
    (tmp_path / "Blueprint.lean").write_text(blueprint(DOUBLE, EVEN, GROWS, MAIN))
    for arguments, cause in (
        (["--targets", tmp_path / "missing.txt"], "missing.txt: No such file"),
        (["--targets", tmp_path / "empty.txt"], "empty.txt is empty"),
        ([*inputs, "--budget", "lots"], "not an amount"),
        ([*inputs, "--wait", "--out", tmp_path], "--out did not write"),
    ):
        refused = marathon("run", *arguments)
        assert (refused.returncode, cause in refused.stderr) == (2, True), refused.stderr
    assert not (tmp_path / "home" / "postgres").exists()
