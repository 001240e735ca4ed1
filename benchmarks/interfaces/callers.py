"""A real `marathon up` in the current home, and a caller for each of its interfaces."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from marathon.outside.client import PATH, Client

_MARATHON = [sys.executable, "-m", "marathon"]


def command(*words: object, code: int = 0, stdin: str = "", **variables: str) -> str:
    """All that it printed."""
    line = [*_MARATHON, *map(str, words)]
    done = subprocess.run(line, env=os.environ | variables, input=stdin, capture_output=True, text=True)
    assert done.returncode == code, (words, done.stdout[-2000:], done.stderr[-2000:])
    return done.stdout + done.stderr * bool(code)


@contextmanager
def up() -> Iterator[str]:
    """The sign-in link, as soon as it is printed."""
    with subprocess.Popen([*_MARATHON, "up", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stdout or () if "/sign-in/" in line).strip()
        finally:
            server.terminate()


class Server:
    def __init__(self, link: str) -> None:
        self.url = link.partition("/sign-in/")[0]
        self._browser = httpx2.Client(base_url=self.url, trust_env=False, timeout=900, follow_redirects=True)
        self._script = httpx2.Client(base_url=f"{self.url}/api/v1", trust_env=False, timeout=900)
        self._script.headers["Authorization"] = f"Bearer {command('token', 'benchmark').strip()}"
        form = self._browser.get(link).raise_for_status().text
        self._csrf = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', form)[0]

    def page(self, path: str, form: dict[str, Any] | None = None, status: int = 200, **files: Any) -> str:
        """The page as served, after any redirection. No browser draws it."""
        if form is None:
            answer = self._browser.get(path)
        else:
            # Multipart, as the forms that take files are sent.
            parts = {"csrfmiddlewaretoken": (None, self._csrf), **files}
            answer = self._browser.post(path, data=form, files=parts)
        assert answer.status_code == status, (path, answer.text[:2000])
        return "" if "Content-Disposition" in answer.headers else answer.text

    def api(self, path: str, body: object = None, status: int = 0) -> Any:
        answer = self._script.get(path) if body is None else self._script.post(path, json=body)
        assert answer.status_code == status if status else answer.is_success, (path, answer.text[:2000])
        is_json = answer.content and "json" in answer.headers["Content-Type"]
        return answer.json() if is_json and "Content-Disposition" not in answer.headers else answer.content

    def agent(self, run: int, role: str, interface: str) -> "Agent":
        from marathon.models import Run
        from marathon.outside import tokens

        secret = tokens.make(Run.objects.get(pk=run), interface, [role], "benchmark")
        return Agent(Client(self.url + PATH, secret), interface)


class Agent:
    """An outside agent that calls over `MCP`, or through the `CLI`."""

    def __init__(self, client: Client, interface: str) -> None:
        self._client, self._interface = client, interface

    def __call__(self, tool: str, *, code: int = 0, **arguments: object) -> str:
        if self._interface == "CLI":
            given = json.dumps(arguments)
            return command("agent", "call", tool, "-", code=code, stdin=given, **self._client.environment)
        answer = self._client.call(tool, arguments)
        assert answer.failed == bool(code), (tool, answer.text[:2000])
        return answer.text
