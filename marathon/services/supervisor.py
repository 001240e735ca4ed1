"""The process that keeps a home's services alive for as long as any command uses them.

Each command holds a connection to it. The kernel closes that however the command ends, and the last
one to close stops the services. marathon.services.session is the other side.
"""

import select
import shutil
import socket
import sys
from contextlib import suppress
from dataclasses import replace

from ci.errors import SetupError
from marathon.home import log_file, socket_dir, trim_logs
from marathon.services import storage, workers
from marathon.services.processes import Group, Service, interrupt_on_signals, python_module

READY = b"\0"
WANT_WORKERS, FORBID_WORKERS = b"w", b"n"


def main(lock_fd: int, listener_fd: int) -> None:
    interrupt_on_signals()
    listener = socket.socket(fileno=listener_fd)
    users = [listener.accept()[0]]
    try:
        # The children hold the lock too, so no successor starts before the last of them is gone.
        with Group((lock_fd,)) as stores, Group((lock_fd,)) as celery:
            storage.start(stores)
            migrate = python_module("django", "migrate", "--settings=marathon.settings", "--skip-checks")
            stores.run(Service("migrate", [*migrate, "--verbosity=0"], log=log_file("migrate")))
            _tell(users[0], READY)
            _serve(listener, users, stores, celery)
    except (SetupError, OSError) as error:
        print(error, file=sys.stderr)
        _tell(users[0], str(error).encode())
    except KeyboardInterrupt:
        pass
    finally:
        shutil.rmtree(socket_dir(), ignore_errors=True)


def _serve(listener: socket.socket, users: list[socket.socket], stores: Group, celery: Group) -> None:
    """Return with the last user still connected: it waits for the close to know that all has stopped."""
    wishes: dict[socket.socket, bytes] = {}
    while True:
        for ready in select.select([listener, *users], [], [], 0.2)[0]:
            if ready is listener:
                users.append(listener.accept()[0])
                _tell(users[-1], READY)
            elif wish := _hear(ready):
                wishes[ready] = wish
            elif len(users) == 1:
                return
            else:
                users.remove(ready)
                wishes.pop(ready, None)
                ready.close()
        if set(wishes.values()) == {WANT_WORKERS}:
            celery.start(*(replace(workers.worker(q), log=log_file(q)) for q in workers.QUEUES))
        else:
            celery.stop()
        stores.revive()
        celery.revive()
        with suppress(OSError):  # The services matter more than their logs.
            trim_logs()


def _tell(user: socket.socket, message: bytes) -> None:
    with suppress(ConnectionError):
        user.sendall(message)


def _hear(user: socket.socket) -> bytes:
    with suppress(ConnectionError):
        return user.recv(1)
    return b""


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
