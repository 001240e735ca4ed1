"""Starting a person's own agent command once for each claim, and holding the claim while it runs."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from ci.errors import InputError
from ci.text import printable
from marathon.outside import shell
from marathon.outside.client import Answer, Client, Unreachable

HOLD_SECONDS = 1
GRACE_SECONDS = 10
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1, 300
# With these an agent could go round the gate.
WITHHELD = ("DATABASE_URL", "REDIS_URL", "MARATHON_SECRET_KEY", "MARATHON_HOME")


class Launcher:
    def __init__(self, client: Client, command: Sequence[str], role: str | None = None) -> None:
        program = shutil.which(command[0])
        if program is None:
            raise InputError(f"There is no command {command[0]}.")
        self.client, self.role = client, role
        self.command = [str(Path(program).absolute()), *command[1:]]
        self.stop = threading.Event()
        self.asking = threading.Lock()
        self.failures = 0
        self.paused_until = 0.0  # for every slot, or the next one would take the same task at once

    def run(self, jobs: int) -> None:
        """Until the run ends. An interrupt ends the commands and gives their claims back."""
        with ThreadPoolExecutor(jobs) as threads:
            try:
                for slot in as_completed([threads.submit(self._serve) for _ in range(jobs)]):
                    slot.result()
            except BaseException:
                self.stop.set()
                raise

    def _serve(self) -> None:
        while not self.stop.is_set():
            try:
                with self.asking:  # One idle slot waits at the server for them all.
                    if self.stop.wait(self._pause_left()):
                        break
                    claimed = self.client.call("claim", {"role": self.role, "wait": 2}, seconds=120)
            except Unreachable as error:
                self._back_off(str(error))
                continue
            if claimed.refusal == "RunOver":
                self.stop.set()
                return _say(claimed.text)
            if claimed.refusal not in ("", "NoWork"):
                raise InputError(claimed.text)
            if not claimed.refusal:
                self._work(claimed)
        return None

    def _work(self, claimed: Answer) -> None:
        if not claimed.facts["token"]:
            self.client.call("release")
            raise InputError("This token is for one agent. Make one for `marathon agent run`.")
        agent, goal = Client(self.client.url, claimed.facts["token"]), claimed.facts["attempt"]
        if self._pause_left():  # it began while this slot was asking
            _ask(agent, "release")
            return
        _say(f"{goal}: started")
        try:
            code = self._execute(agent, claimed)
        finally:
            released = _ask(agent, "release")
        if released and released.refusal in ("Ended", "Failed"):
            _say(released.text.removesuffix(" Stop here."))
        if released and released.refusal == "Ended":
            self.failures = 0
        elif not self.stop.is_set():
            self._back_off(f"{goal}: the command ended with status {code} and no result.")

    def _execute(self, agent: Client, claimed: Answer) -> int:
        with tempfile.TemporaryDirectory(prefix="marathon-agent-", ignore_cleanup_errors=True) as temporary:
            folder, task, configuration = (Path(temporary, name) for name in ("work", "task.md", "mcp.json"))
            folder.mkdir()
            task.write_text(shell.briefing(claimed), "utf-8")
            configuration.write_text(agent.configuration, "utf-8")
            words = [
                word.replace("{task}", str(task)).replace("{mcp}", str(configuration))
                for word in self.command
            ]
            inherited = {name: value for name, value in os.environ.items() if name not in WITHHELD}
            variables = inherited | agent.environment | {"PWD": str(folder)}
            with task.open("rb") as prompt:
                child = subprocess.Popen(
                    words, stdin=prompt, cwd=folder, env=variables, start_new_session=True
                )
            try:
                self._hold(agent, child)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
            return child.wait()

    def _hold(self, agent: Client, child: subprocess.Popen[bytes]) -> None:
        """Return when the command has ended, or has no more reason to run."""
        while not (self.stop.is_set() or _ends_within(child, HOLD_SECONDS)):
            if (held := _ask(agent, "hold")) and held.refusal:
                _ends_within(child, GRACE_SECONDS)
                return

    def _back_off(self, why: str) -> None:
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(self.failures, 20), LONGEST_PAUSE_SECONDS)
        self.failures += 1
        self.paused_until = time.monotonic() + pause
        _say(f"{why} Waiting {pause} s.")

    def _pause_left(self) -> float:
        return max(0, self.paused_until - time.monotonic())


def _ask(agent: Client, tool: str) -> Answer | None:
    """None if the server is away, as it is while it restarts."""
    try:
        return agent.call(tool, seconds=30)
    except Unreachable:
        return None
    except InputError as error:
        return Answer(str(error), True, {"refusal": "Refused"})


def _ends_within(child: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode is not None


def _say(text: str) -> None:
    print(printable(text[:300]), file=sys.stderr, flush=True)
