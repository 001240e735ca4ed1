"""How a command uses the services of its home, starting them if no other command has."""

import fcntl
import os
import socket
import stat
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import django
from django.db import OperationalError, connections

from ci import programs
from ci.errors import SetupError
from marathon.home import home_dir, log_file, require_space, socket_dir
from marathon.services import storage
from marathon.services.processes import log_ending, python_module
from marathon.services.supervisor import FORBID_WORKERS, READY, WANT_WORKERS
from marathon.services.workers import prepare

_SECONDS_TO_JOIN = 60


@contextmanager
def running(*, workers: bool = True, forbid_workers: bool = False) -> Iterator[None]:
    """Django is set up, Postgres is migrated and Redis answers. The last command to leave stops them.

    The home has workers while some command wants them and none forbids them.
    """
    for specs in storage.embedded_programs():
        programs.install(specs)
    if workers:
        prepare()
    session = _Session(FORBID_WORKERS if forbid_workers else WANT_WORKERS if workers else b"")
    try:
        session.join()
        threading.Thread(target=session.rejoin_when_lost, daemon=True).start()
        set_up_django()
        try:
            yield
        except OperationalError as error:
            raise SetupError(storage.explain(error)) from error
        finally:
            connections.close_all()
            connections["default"].close_pool()  # type: ignore[attr-defined]
    finally:
        session.leave()


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "marathon.settings"
    django.setup()


class _Session:
    def __init__(self, wish: bytes) -> None:
        self._wish = wish
        self._connection: socket.socket | None = None
        self._supervisor: subprocess.Popen[bytes] | None = None
        self._leaving = False
        self._rejoining = threading.Lock()

    def join(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_JOIN
        while time.monotonic() < deadline:
            self._connection = socket.socket(socket.AF_UNIX)
            started = self._start_supervisor(self._connection)
            with suppress(FileNotFoundError, ConnectionError):
                if not started:
                    self._connection.connect(str(_address()))
                answer = self._connection.recv(2**16)
                if answer == READY:
                    self._connection.sendall(self._wish)
                    return
                if answer:
                    raise SetupError(answer.decode(errors="replace"))
            if started:
                raise SetupError(f"The services did not start. {log_ending(log_file('supervisor'))}")
            self._connection.close()  # another command's supervisor is on its way up or down
            time.sleep(0.05)
        raise SetupError(f"Some process holds {home_dir() / 'services.lock'} but does not answer. End it.")

    def rejoin_when_lost(self) -> None:
        while True:
            self._wait_for_close()
            with self._rejoining:
                if self._leaving:
                    return
                self.join()

    def leave(self) -> None:
        with self._rejoining:
            self._leaving = True
        if self._connection:
            with self._connection, suppress(OSError):
                self._connection.shutdown(socket.SHUT_WR)
                self._wait_for_close()
        if self._supervisor and not socket_dir().exists():
            with suppress(subprocess.TimeoutExpired):
                self._supervisor.wait(5)

    def _wait_for_close(self) -> None:
        with suppress(OSError):
            while self._connection and self._connection.recv(2**16):
                pass

    def _start_supervisor(self, connection: socket.socket) -> bool:
        """Start one, with this connection as its first, unless the home has one."""
        with (home_dir() / "services.lock").open("a") as lock, socket.socket(socket.AF_UNIX) as listener:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            require_space()
            _clear_socket_dir()
            listener.bind(str(_address()))
            listener.listen()
            connection.connect(str(_address()))
            fds = (lock.fileno(), listener.fileno())
            with log_file("supervisor").open("ab") as log:
                self._supervisor = subprocess.Popen(
                    python_module("marathon.services.supervisor", *map(str, fds)),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=fds,
                    start_new_session=True,
                )
            return True


def _address() -> Path:
    folder = socket_dir()
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise SetupError(f"{folder} must be a folder that only you can open. Remove it and try again.")
    return folder / "supervisor.sock"


def _clear_socket_dir() -> None:
    socket_dir().mkdir(mode=0o700, exist_ok=True)
    for leftover in _address().parent.iterdir():
        leftover.unlink()
