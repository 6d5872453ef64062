"""Runs one adapter in its real framework: `frameworks.py NAME URL`, in a project with a ledger."""

import asyncio
import os
import subprocess
import sys

from gates_cli import Verifier

PROMPT = "Put the fix in place."
name, url = sys.argv[1:]
verifier = Verifier(approve=True)


def shell(command: str) -> str:
    """Runs a shell command."""
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout


async def claude() -> None:
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

    from gates_cli.adapters.claude import hooks

    options = ClaudeAgentOptions(hooks=hooks(verifier), allowed_tools=["Bash"])
    async with ClaudeSDKClient(options) as client:
        await client.query(PROMPT)
        async for _ in client.receive_response():
            pass


async def pydantic_ai() -> None:
    from pydantic_ai import Agent

    from gates_cli.adapters.pydantic_ai import output_validator

    agent = Agent("openai-chat:scripted", tools=[shell], retries=verifier.max_rounds)
    agent.output_validator(output_validator(verifier))
    await agent.run(PROMPT)


async def langchain() -> None:
    from langchain.agents import create_agent

    from gates_cli.adapters.langchain import GatesMiddleware

    agent = create_agent("openai:scripted", tools=[shell], middleware=[GatesMiddleware(verifier)])
    if name == "langchain":
        await agent.ainvoke({"messages": [{"role": "user", "content": PROMPT}]})
    else:
        agent.invoke({"messages": [{"role": "user", "content": PROMPT}]})


async def openai_agents() -> None:
    from agents import Agent, function_tool, set_default_openai_api, set_tracing_disabled

    from gates_cli.adapters.openai_agents import run

    set_default_openai_api("chat_completions")
    set_tracing_disabled(True)
    await run(Agent("fixer", model="scripted", tools=[function_tool(shell)]), PROMPT, verifier)


os.environ["OPENAI_BASE_URL"] = f"{url}/v1"
asyncio.run(globals()[name.removesuffix("-blocking").replace("-", "_")]())
print(verifier.result and verifier.result.verdict)
