import json
import socket
import subprocess
import threading
from contextlib import suppress

import pytest


@pytest.fixture
def broken_proxy():
    """Settings under which every download is cut off, and none leaves this machine."""

    def hang_up():
        with suppress(OSError):
            while True:
                listener.accept()[0].close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield {"HTTPS_PROXY": address, "https_proxy": address, "NO_PROXY": "", "no_proxy": ""}
        listener.shutdown(socket.SHUT_RDWR)


def test_a_ready_machine_is_ok_with_no_network_and_its_lean_runs(
    marathon, broken_proxy, pool, django_db_setup
):
    done = marathon("doctor", "--json", **broken_proxy)
    found = json.loads(done.stdout)
    assert (done.returncode, found["ok"], found["problems"]) == (0, True, {})
    assert found["lean_version"] in subprocess.check_output([found["lean"], "--version"], text=True)


def test_each_fault_is_named_with_its_remedy(marathon, tmp_path):
    done = marathon("doctor", "--project", tmp_path / "gone", DATABASE_URL=f"postgresql:///a?host={tmp_path}")
    lines = {line.split()[1]: line for line in done.stdout.splitlines() if line.startswith(("ok", "FAIL"))}
    assert done.returncode == 1
    assert lines["home"].startswith("ok")
    assert lines["lean"].endswith(f"There is no folder {tmp_path / 'gone'}.")
    assert "Cannot reach Postgres (DATABASE_URL)" in lines["services"]


def test_a_setting_that_up_would_refuse_is_named(marathon, tmp_path):
    gone = f"postgresql:///a?host={tmp_path}"
    done = marathon("doctor", "--json", MARATHON_GATE_THREADS="1.5", DATABASE_URL=gone)
    assert "MARATHON_GATE_THREADS" in json.loads(done.stdout)["problems"]["settings"]


def test_a_failed_download_says_so_and_what_an_interrupted_one_left_is_removed(
    marathon, broken_proxy, tmp_path
):
    half = tmp_path / "cache" / "packages" / ".postgresql-half-unpacked"
    half.mkdir(parents=True)
    done = marathon("up", "--port=0", MARATHON_CACHE=str(tmp_path / "cache"), **broken_proxy)
    assert done.returncode == 2
    assert "Could not install postgresql" in done.stderr and "run the command again" in done.stderr
    assert not half.exists() and not list(tmp_path.rglob(".complete"))
