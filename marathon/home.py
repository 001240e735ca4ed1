"""Where one installation keeps its state."""

import hashlib
import os
import secrets
from contextlib import AbstractContextManager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from ci.errors import SetupError
from ci.programs import require_free

_LEAST_FREE_MEGABYTES = 200
_LONGEST_LOG_BYTES = 10 * 2**20
_PACKAGE = Path(__file__).resolve().parent
# templates/, static/ and examples/ are inside the package in a wheel, and beside it in a checkout.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent


def home_dir() -> Path:
    home = Path(os.environ.get("MARATHON_HOME") or platformdirs.user_data_dir("marathon"))
    home = home.expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot use {home} as MARATHON_HOME: {error.strerror}.") from error
    return home


def claim_home() -> AbstractContextManager[object]:
    try:
        return FileLock(home_dir() / "up.lock").acquire(blocking=False)
    except Timeout:
        at = f" at {address_file().read_text()}" if address_file().exists() else ""
        raise SetupError(
            f"`marathon up` is already running{at}, on the home {home_dir()}. "
            "Stop it, or set MARATHON_HOME to another folder."
        ) from None


def require_space() -> None:
    """Postgres stops when its disk fills, so it is not started on one that nearly has."""
    require_free(home_dir(), _LEAST_FREE_MEGABYTES, "MARATHON_HOME")


def home_id() -> str:
    return hashlib.sha256(bytes(home_dir())).hexdigest()[:12]


def socket_dir() -> Path:
    """Outside the home, whose path may be longer than the 107 bytes that a socket's can have."""
    return Path(f"/tmp/marathon-{os.getuid()}-{home_id()}")


def address_file() -> Path:
    """Where `marathon up` last served this home."""
    return home_dir() / "address"


def log_file(name: str) -> Path:
    logs = home_dir() / "logs"
    logs.mkdir(mode=0o700, exist_ok=True)
    return logs / f"{name}.log"


def trim_logs() -> None:
    """Keep the end of each log that has grown long. Its writer appends, so it goes on from there."""
    for log in (home_dir() / "logs").glob("*.log"):
        if log.stat().st_size > _LONGEST_LOG_BYTES:
            with log.open("r+b") as file:
                file.seek(-_LONGEST_LOG_BYTES // 2, os.SEEK_END)
                ending = file.read()
                file.seek(0)
                file.write(ending)
                file.truncate()


def secret_key() -> str:
    """This home's signing key, made on first use."""
    path = home_dir() / "secret-key"
    with FileLock(f"{path}.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            require_space()
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
