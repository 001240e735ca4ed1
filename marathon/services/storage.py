"""Postgres and Redis: a home's own, on private Unix sockets, unless the environment names others."""

import os
import shutil
import signal
from pathlib import Path

import psycopg
import redis

from ci import programs
from ci.errors import SetupError
from marathon import settings
from marathon.home import home_dir, log_file, require_space, socket_dir
from marathon.services.processes import Group, Service

POSTGRES = ("postgresql==18.6",)
REDIS = ("redis-server==8.8.0",)


def embedded_programs() -> list[tuple[str, ...]]:
    replaced_by = {POSTGRES: "DATABASE_URL", REDIS: "REDIS_URL"}
    return [specs for specs, variable in replaced_by.items() if not os.environ.get(variable)]


def start(group: Group) -> None:
    """Return when both answer. The caller holds the home's lock, so no older server is alive."""
    if REDIS in embedded_programs():
        group.start(_redis())
        group.wait_until("redis", lambda: redis_problem() is None)
    if POSTGRES in embedded_programs():
        data = home_dir() / "postgres"
        if not data.exists():
            _create_cluster(group, data)
        # After a reboot the number in it may be some other process's, and Postgres would not start.
        (data / "postmaster.pid").unlink(missing_ok=True)
        group.start(_postgres(data))
        group.wait_until("postgres", lambda: postgres_problem() is None)
    require()
    _require_no_strangers()


def require() -> None:
    if problem := postgres_problem() or redis_problem():
        raise SetupError(problem)


def _require_no_strangers() -> None:
    """Before the first migration, which would put our tables among another program's."""
    with psycopg.connect(settings.DATABASE_URL) as connection:
        rows = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        tables = sorted(name for (name,) in rows)
    others = [name for name in tables if not name.startswith(("marathon_", "auth_", "django_"))]
    if others and "marathon_run" not in tables:
        raise SetupError(
            f"DATABASE_URL holds another program's tables, such as {others[0]}. Use a new database."
        )


def is_full(error: BaseException | None) -> bool:
    """Whether a full disk is behind this failure: the home's, or that of a Postgres elsewhere."""
    try:
        require_space()
    except SetupError:
        return True
    return bool(error and isinstance(error.__cause__, psycopg.errors.DiskFull))


def explain(error: BaseException) -> str:
    """Why Postgres failed in mid-request. It names no path, since any caller of the API may read it."""
    cause = "The server's disk is full" if is_full(error) else "Postgres did not answer"
    return f"{cause}. `marathon doctor` on the server says more."


def postgres_problem() -> str | None:
    try:
        psycopg.connect(settings.DATABASE_URL, connect_timeout=10).close()
    except psycopg.Error as error:
        which = f"its log is {log_file('postgres')}" if POSTGRES in embedded_programs() else "DATABASE_URL"
        return f"Cannot reach Postgres ({which}): {error}"
    return None


def redis_problem() -> str | None:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=10) as client:
            client.ping()
    except redis.AuthenticationError:
        return "Redis refuses the password in REDIS_URL, or wants one."
    except (redis.RedisError, ValueError) as error:
        return f"Cannot reach Redis (REDIS_URL): {error}"
    return None


def postgres_program(name: str) -> list[str | Path]:
    program = programs.install(POSTGRES) / "bin" / name
    if os.geteuid() != 0:
        return [program]
    # Postgres refuses root. In a user namespace it has another number, and still owns root's files.
    return ["unshare", "--user", "--map-user=1000", "--map-group=1000", program]


def _create_cluster(group: Group, data: Path) -> None:
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    options = ["--username=marathon", "--auth=trust", "--encoding=UTF8", "--no-locale"]
    options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    group.run(Service("initdb", [*postgres_program("initdb"), *options, draft], log=log_file("postgres")))
    draft.rename(data)


def _postgres(data: Path) -> Service:
    options = [f"--unix_socket_directories={socket_dir()}", "--listen_addresses=", "--port=5432"]
    options += ["--log_checkpoints=off", "--jit=off"]
    return Service(
        "postgres",
        [*postgres_program("postgres"), "-D", data, *options],
        log=log_file("postgres"),
        stop_signal=signal.SIGINT,
        seconds_to_stop=30,
        orphan_signal=signal.SIGINT,
    )


def _redis() -> Service:
    options = ["--port", "0", "--unixsocket", f"{socket_dir()}/redis.sock", "--dir", str(socket_dir())]
    options += ["--save", "", "--loglevel", "warning", "--locale-collate", "C"]
    return Service(
        "redis", [programs.install(REDIS) / "bin" / "redis-server", *options], log=log_file("redis")
    )
