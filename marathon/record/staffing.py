"""Which worker processes are alive, and so what can be done at all."""

import os
import socket
import time
import uuid
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models.functions import Now

from ci.errors import SetupError
from marathon.database import briefly
from marathon.models import Run, WorkerProcess
from marathon.transport.delivery import AGENTS, GATE

# In a container the host name and the number both come back after a restart.
PROCESS = f"{socket.gethostname()[:150]}:{os.getpid()}:{uuid.uuid4().hex[:4]}"
_SECONDS_TO_START = 10


@dataclass(frozen=True)
class Staff:
    slots: dict[str, int]  # by queue
    has_key: bool

    def can_fill(self, run: Run, role: str) -> bool:
        """Whether some agent could take the role, at once or when a hold is lifted."""
        return self.has_key or run.settings_of(role).staff != "built-in"

    def can_start(self, run: Run, role: str) -> bool:
        return (self.has_key and not run.hold) or run.settings_of(role).staff != "built-in"


def alive() -> list[WorkerProcess]:
    return list(WorkerProcess.objects.filter(seen__gt=Now() - timedelta(seconds=settings.LEASE_SECONDS)))


def is_attended() -> bool:
    """Whether any process ticks. With none, what a run last said of itself is out of date."""
    return any(set(process.queues) <= {AGENTS} for process in alive())


def now() -> Staff:
    processes = alive()
    slots: dict[str, int] = {}
    for process in processes:
        for queue in process.queues:
            slots[queue] = slots.get(queue, 0) + process.slots
    return Staff(slots, bool(settings.ANTHROPIC_API_KEY) or any(process.has_key for process in processes))


def gate_for(run: Run) -> str:
    """The run's gate queue. A person must not wait for a worker that nobody has started."""
    queue, deadline = run.environment.queue(GATE), time.monotonic() + _SECONDS_TO_START
    while queue not in briefly(now)().slots:
        if time.monotonic() > deadline:
            raise SetupError(
                f"No gate worker with the Lean environment {run.environment} is running. "
                "Start `marathon worker`, or wait for one that is starting, then try again."
            )
        time.sleep(0.2)
    return queue


def report_in(queues: list[str], slots: int, *, has_key: bool) -> None:
    if not WorkerProcess.objects.filter(name=PROCESS).update(queues=queues, seen=Now()):
        WorkerProcess.objects.filter(seen__lt=Now() - timedelta(days=1)).delete()
        WorkerProcess.objects.create(name=PROCESS, queues=queues, slots=slots, has_key=has_key, seen=Now())


def report_out() -> None:
    WorkerProcess.objects.filter(name=PROCESS).delete()
