"""`marathon up`: the whole product, until Ctrl-C."""

import argparse
import getpass
import sys
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings

from ci.environment import Environment
from ci.errors import SetupError
from marathon.home import address_file, claim_home, home_dir, require_space
from marathon.services import web
from marathon.services.processes import Group, interrupt_on_signals
from marathon.services.session import running


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=8000, help="default: 8000; 0 takes any free port")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    parser.add_argument(
        "--no-workers", dest="workers", action="store_false", help="leave all work to `marathon worker`"
    )


def run(args: argparse.Namespace) -> int:
    interrupt_on_signals()
    with (
        suppress(KeyboardInterrupt),
        claim_home(),
        web.listen(args.host, args.port) as listener,
        running(workers=args.workers, forbid_workers=not args.workers),
        Group() as group,
    ):
        Environment.core().prepare()  # With no workers, the first page to need Lean would download it.
        group.start(web.server(listener))
        group.wait_until("web", lambda: web.answers(listener))
        address = settings.PUBLIC_URL or web.url(listener)
        address_file().write_text(address)
        print(f"Marathon is running at {address}, with its data in {home_dir()}. Ctrl-C stops it.")
        if args.workers and not settings.ANTHROPIC_API_KEY:
            print("ANTHROPIC_API_KEY is not set: automation will work, and what needs a model will wait.")
        print(f"\nSign in (the link works once):\n\n  {address}{_sign_in_path()}\n", flush=True)
        group.supervise(_watch_disk())
    return 0


def _watch_disk() -> Callable[[], None]:
    """Says so once each time that the disk fills."""
    full = False

    def look() -> None:
        nonlocal full
        try:
            require_space()
            full = False
        except SetupError as error:
            if not full:
                with suppress(OSError):  # The output may be going to that disk.
                    print(f"{error} Runs stop when none is left, and go on once there is.", file=sys.stderr)
            full = True

    return look


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _sign_in_path() -> str:
    """Whoever can start the server administers it."""
    from django.contrib.auth.hashers import make_password
    from django.contrib.auth.models import User
    from django.contrib.auth.tokens import default_token_generator

    user = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if user is None:
        rights = {"is_staff": True, "is_superuser": True, "is_active": True}
        user, _ = User.objects.update_or_create(
            rights, {**rights, "password": make_password(None)}, username=getpass.getuser()
        )
    return f"/sign-in/{user.pk}/{default_token_generator.make_token(user)}/"
