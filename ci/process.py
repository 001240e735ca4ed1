"""One sandboxed Lean program, held to its limits of time, memory and output."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Self

import psutil
from msgspec import Struct

from ci.report import Failure
from ci.variables import whole_number

MEGABYTE = 1 << 20
POLL_SECONDS = 0.1

_should_stop: ContextVar[Callable[[], bool]] = ContextVar("should_stop", default=lambda: False)


class Limits(Struct, frozen=True):
    """`seconds` is for one node. `memory` counts a process's own pages, not the libraries that it maps."""

    seconds: float = 180
    memory: int = 8192 * MEGABYTE
    output: int = 32 * MEGABYTE

    @classmethod
    def configured(cls) -> Self:
        memory = min(cls().memory, psutil.virtual_memory().total // 2) // MEGABYTE
        return cls(
            whole_number("MARATHON_LEAN_SECONDS", int(cls().seconds)),
            whole_number("MARATHON_LEAN_MEMORY_MB", memory) * MEGABYTE,
        )


class LeanFailure(Exception):
    """Lean gave no answer."""

    _MESSAGES: dict[Failure, str] = {
        "timeout": "Lean ran out of time. Split the work into lemmas, or use a cheaper tactic.",
        "memory": "Lean ran out of memory (MARATHON_LEAN_MEMORY_MB). Avoid evaluating large terms.",
        "output": "Lean printed too much. Remove tracing, and anything that prints in a loop.",
        "crash": "Lean crashed, perhaps on too deep a recursion.",
        "cancelled": "The check was cancelled.",
    }

    def __init__(self, kind: Failure, detail: str = "") -> None:
        super().__init__(f"{self._MESSAGES[kind]}\n{detail}".strip())
        self.kind: Failure = kind


@contextmanager
def interruptible(should_stop: Callable[[], bool]) -> Iterator[None]:
    """Lean work begun inside this block ends as `cancelled` soon after `should_stop` turns true."""
    token = _should_stop.set(should_stop)
    try:
        yield
    finally:
        _should_stop.reset(token)


def raise_if_stopped() -> None:
    if _should_stop.get()():
        raise LeanFailure("cancelled")


class Process:
    """The sandbox dies with the thread that made this object, so that thread must outlive its use."""

    def __init__(self, command: list[str], limits: Limits) -> None:
        pipe = subprocess.PIPE
        self.limits = limits
        self.child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True, env={}
        )
        self._family: list[psutil.Process] = []

    def exchange(self, line: bytes, seconds: float) -> bytes:
        """Send a line and read one. Any failure kills the process."""
        reply, errors = self._communicate(line + b"\n", seconds, until_line=True)
        if not reply.endswith(b"\n"):
            self.kill()
            raise LeanFailure("crash", errors[-500:].decode(errors="replace"))
        return reply

    def finish(self, seconds: float) -> tuple[int, str]:
        """Wait for the end of a program that takes no input: its exit code, and all that it printed."""
        output, errors = self._communicate(b"", seconds, until_line=False)
        code = self.child.wait()
        self.kill()
        return code, (output + errors).decode(errors="replace")

    def _communicate(self, request: bytes, seconds: float, until_line: bool) -> tuple[bytes, bytes]:
        child = self.child
        assert child.stdin and child.stdout and child.stderr
        received = {child.stdout.fileno(): bytearray(), child.stderr.fileno(): bytearray()}
        output, errors = received.values()
        # `select` itself fails once a server has over 1,024 files open.
        poll = select.poll()
        for stream in received:
            poll.register(stream, select.POLLIN)
        streams = len(received)
        started = inspected = time.monotonic()
        try:
            with suppress(BrokenPipeError):
                while request:
                    request = request[child.stdin.write(request) :]
            while streams and not (until_line and output.endswith(b"\n")):
                for stream, _ in poll.poll(POLL_SECONDS * 1000):
                    chunk = os.read(stream, MEGABYTE)
                    received[stream] += chunk
                    if not chunk:
                        poll.unregister(stream)
                        streams -= 1
                if len(output) + len(errors) > self.limits.output:
                    raise LeanFailure("output")
                if (now := time.monotonic()) - inspected >= POLL_SECONDS:
                    inspected = now
                    self._inspect(overdue=now - started > seconds, recount=now - started > 1)
        except BaseException:
            self.kill()
            raise
        return bytes(output), bytes(errors)

    def _inspect(self, overdue: bool, recount: bool) -> None:
        raise_if_stopped()
        if overdue:
            raise LeanFailure("timeout")
        if self.memory(recount) > self.limits.memory:
            raise LeanFailure("memory")

    def memory(self, recount: bool = False) -> int:
        """Looking for new children scans every process of the machine, so it is done on request."""
        total = 0
        with suppress(psutil.Error):
            if recount or not self._family:
                top = psutil.Process(self.child.pid)
                self._family = [top, *top.children(recursive=True)]
        for member in self._family:
            with suppress(psutil.Error):
                usage = member.memory_info()
                total += usage.rss - getattr(usage, "shared", 0)
        return total

    def cpu_seconds(self) -> float:
        total = 0.0
        for member in self._family:
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:2])
        return total

    @property
    def alive(self) -> bool:
        return self.child.poll() is None

    def terminate(self) -> None:
        """Safe from any thread: the one that is using the process sees a crash."""
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)

    def kill(self) -> None:
        self.terminate()
        with self.child:  # Closes the pipes and waits.
            pass
