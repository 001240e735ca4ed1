"""The Celery workers: one process for each queue, each with a pool of threads."""

import os
from collections.abc import Sequence

from ci import sandbox
from ci.environment import Environment
from ci.process import Limits
from ci.variables import whole_number
from marathon import settings
from marathon.services.processes import Service, python_module

# Threads only wait, on the network or for a Lean process. The pools bound the work.
THREADS = {"agents": 80, "gate": 32, "lean": 32}
QUEUES = tuple(THREADS)


def prepare(queues: Sequence[str] = QUEUES) -> None:
    """Download and refuse here, where a person is watching, and not in a worker's log."""
    for queue in queues:
        threads(queue)
    if {"gate", "lean"} & set(queues):
        Limits.configured()
        sandbox.check()
        for environment in (Environment.core(), *map(Environment.of_project, settings.PROJECTS)):
            environment.prepare()


def worker(queue: str) -> Service:
    command = python_module("celery", "--app=marathon.celery", "--quiet", "worker", f"--queues={queue}")
    command += [f"--hostname={queue}-{os.getpid()}@%h", "--pool=threads", f"--concurrency={threads(queue)}"]
    command += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    # Gate checks go before automation, probes and certificates.
    return Service(queue, ["nice", *command] if queue == "lean" else command, {"MARATHON_QUEUE": queue})


def threads(queue: str) -> int:
    return whole_number(f"MARATHON_{queue.upper()}_THREADS", THREADS[queue])
