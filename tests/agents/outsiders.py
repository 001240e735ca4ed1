"""Calling as an outside agent: with the official MCP client, and from a shell."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from marathon.outside import tokens
from marathon.outside.client import Client
from tests.marathon.scenario import (
    OUTSIDE,
)


def agent(scenario, *allowed, name="", launches=False):
    secret = tokens.make(scenario.run, name, allowed or list(OUTSIDE), "ada", launches=launches)
    return Client(f"{scenario.stack.url}/mcp", secret)


def over_mcp(client, action, **options):
    async def connected():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {client.secret}"}, timeout=60) as http,
            mcp.Client(streamable_http_client(client.url, http_client=http), **options) as session,
        ):
            return await action(session)

    # Playwright may have left an event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, connected()).result()


def ask(client, tool, **arguments):
    result = over_mcp(client, lambda session: session.call_tool(tool, arguments))
    return not result.is_error, result.content[0].text


def command(client, *words, **options):
    return {
        "args": [sys.executable, "-m", "marathon", "agent", *map(str, words)],
        "env": {**os.environ, **client.environment, "PYTHONPATH": str(Path.cwd())},
        "text": True,
        **options,
    }


def shell(client, *words, stdin=""):
    return subprocess.run(**command(client, *words, input=stdin, capture_output=True, timeout=120))
