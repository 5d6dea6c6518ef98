"""The SDK's client for an agent."""

from collections.abc import Mapping

import anthropic
import httpx2

from loopwright.documents.agents import Agent


def client_for(agent: Agent, environ: Mapping[str, str]) -> anthropic.Anthropic:
    """It never retries by itself, because each try must be paid for first."""
    return anthropic.Anthropic(
        api_key=environ.get("ANTHROPIC_API_KEY", "").strip(),
        base_url=environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com",
        max_retries=0,
        timeout=httpx2.Timeout(300, connect=15),
    )
