"""Proof search with Lean's own tactics, tried on each node before a model is paid for it."""

from agents.automation.search import prove

__all__ = ["prove"]
