"""A throwaway home, and the real services for the tests that ask for them."""

import os
import shutil
import subprocess
import sys
import tempfile

import django
import pytest
from django.conf import settings

from tests.isolation import forget_settings

if settings.configured:
    raise pytest.UsageError("Unset DJANGO_SETTINGS_MODULE: with it, the tests would use your own home.")

forget_settings()  # before Django reads them
HOME = os.environ["MARATHON_HOME"] = tempfile.mkdtemp(prefix="marathon-test-")
os.environ["DJANGO_SETTINGS_MODULE"] = "marathon.settings"
# Playwright keeps an event loop running in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
django.setup()

pytest_plugins = ["tests.stack", "tests.chromium"]


def pytest_xdist_setupnodes():
    """Each process must make its own home before Django reads the settings."""
    del os.environ["DJANGO_SETTINGS_MODULE"]


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """pytest-django asks for this before it makes the test database."""
    from marathon.services.session import running

    with running(workers=False):
        yield


@pytest.fixture
def marathon(tmp_path):
    """Runs the command line, in a home of the test's own."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "marathon", *map(str, arguments)],
            env={**os.environ, "MARATHON_HOME": str(tmp_path / "home"), **environment},
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture(scope="session")
def pool():
    from ci.environment import Environment
    from ci.pool import Pool

    with Pool(Environment.core(), size=2) as pool:
        yield pool
