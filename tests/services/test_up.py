import os
import re
import secrets
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest


def start_example(browser):
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get("/").text)[1]
    return browser.post("/example/", data={"csrfmiddlewaretoken": token})


def test_it_serves_on_loopback_stops_cleanly_and_keeps_its_runs(up, tmp_path):
    home = tmp_path / "a home with spaces, l'été" / ("long" * 40)
    first = up(home)
    browser = first.sign_in()
    sheet = re.search(r'href="(/static/css/[^"]+)', browser.get("/").text)[1]
    assert browser.get(sheet).headers["content-type"].startswith("text/css")
    assert start_example(browser).url.path == "/runs/1/"
    assert httpx2.get(first.link, trust_env=False).headers["location"] == "/sign-in/"
    everything = [first.process, *first.process.children(recursive=True)]
    services = [
        each
        for each in everything
        if "python" in each.name() or each.name().startswith(("postgres", "redis"))
    ]
    ports = {(each.laddr.ip, each.laddr.port) for service in services for each in listening(service)}
    assert ports == {("127.0.0.1", browser.base_url.port)}
    assert first.survivors_of(signal.SIGINT) == []
    assert first.process.returncode == 0

    second = up(home)
    assert "Fibonacci" in second.sign_in().get("/runs/1/").text
    assert second.survivors_of(signal.SIGKILL) == []


def listening(process):
    try:
        return [each for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    except psutil.NoSuchProcess:
        return []


def test_a_second_start_on_the_home_is_told_of_the_first_and_leaves_it_running(up, marathon, tmp_path):
    first = up(tmp_path / "home", "--no-workers")
    browser = first.sign_in()
    second = marathon("up", "--port=0")
    assert (second.returncode, f"already running at {first.url}" in second.stderr) == (2, True)
    assert marathon("token", "another command shares its services").returncode == 0
    assert browser.get("/runs/new/").status_code == 200


def test_waiting_starts_no_worker_on_a_home_that_is_to_have_none_until_that_server_stops(up, tmp_path):
    server = up(tmp_path / "home", "--no-workers")
    start_example(server.sign_in())
    command = [sys.executable, "-m", "marathon", "status", "1", "--wait"]
    variables = {**os.environ, "MARATHON_HOME": str(tmp_path / "home")}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as waiting:
        assert any("start `marathon worker`" in line for line in waiting.stderr)
        assert not [each for each in server.process.children(recursive=True) if "celery" in each.cmdline()]
        server.survivors_of(signal.SIGINT)
        assert any("Merged" in line for line in waiting.stderr)
        waiting.send_signal(signal.SIGINT)


def test_a_taken_port_is_named_before_anything_starts(marathon, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = marathon("up", f"--port={port}")
    assert (refused.returncode, refused.stderr) == (
        2,
        f"marathon: Port {port} is in use. Choose another with --port.\n",
    )
    assert not (tmp_path / "home" / "postgres").exists()


def on_a_small_disk(folder, megabytes):
    """A prefix for a command, which alone sees the disk."""
    folder.mkdir()
    script = f'mount -t tmpfs -o size={megabytes}m disk "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("This system lets no user mount a small disk.")
    return prefix


def test_a_full_disk_is_named_at_the_start(up, tmp_path):
    refused = up(tmp_path / "disk" / "home", prefix=on_a_small_disk(tmp_path / "disk", 1))
    refused.wait_for("The disk of .*/home is full.*set MARATHON_HOME")
    assert refused.process.wait() == 2


def test_a_disk_that_fills_later_is_named_and_loses_nothing(up, tmp_path):
    server = up(tmp_path / "disk" / "home", "--no-workers", prefix=on_a_small_disk(tmp_path / "disk", 260))
    browser = server.sign_in()
    start_example(browser)
    filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/disk/filler")
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(260 * 2**20))
    server.wait_for("The disk of .*/home is full")
    refused = next(answer for _ in range(200) if (answer := start_example(browser)).is_error)
    assert "disk is full" in refused.text
    csrf = {"X-CSRFToken": next(value for name, value in browser.cookies.items() if name.endswith("csrf"))}
    long = {"targets": [{"statement": secrets.token_hex(90_000)}] * 20}
    answer = browser.post("/api/v1/runs", json=long, headers=csrf)
    assert (answer.status_code, "is full" in answer.json()["detail"]) == (503, True)
    filler.unlink()
    assert "Fibonacci" in browser.get("/runs/1/").text
    assert start_example(browser).is_success
