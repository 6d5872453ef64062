"""For OpenAI Agents: `await run(agent, prompt, verifier)` in place of `Runner.run`."""

from typing import Any

from agents import Agent, Runner, RunResult, TResponseInputItem

from .. import Verifier


async def run(
    agent: Agent[Any], prompt: str | list[TResponseInputItem], verifier: Verifier, **options: Any
) -> RunResult:
    """Runs the agent again while a gate is unmet, since a guardrail could only end the run.

    `options` go to `Runner.run`.
    """
    result = await Runner.run(agent, prompt, **options)
    while reason := await verifier.objection_async():
        # A session, or the server, may already hold the conversation.
        is_kept = options.get("session") is not None or options.get("conversation_id") is not None
        history = [] if is_kept else result.to_input_list()
        result = await Runner.run(
            result.last_agent, [*history, {"role": "user", "content": reason}], **options
        )
    return result
