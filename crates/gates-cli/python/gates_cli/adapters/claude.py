"""For the Claude Agent SDK: `ClaudeAgentOptions(hooks=hooks(verifier))`."""

from claude_agent_sdk import HookContext, HookInput, HookJSONOutput, HookMatcher
from claude_agent_sdk.types import HookEvent

from .. import GatesError, NotMet, Verifier


def hooks(verifier: Verifier, *, timeout: float = 3600) -> dict[HookEvent, list[HookMatcher]]:
    """A `Stop` hook, which has `timeout` seconds for all the checks.

    A hook cannot raise to the caller, so when it gives up it lets the agent stop, with a message.
    """

    async def on_stop(_input: HookInput, _tool: str | None, _: HookContext) -> HookJSONOutput:
        try:
            reason = await verifier.objection_async()
        except (NotMet, GatesError) as error:
            return {"systemMessage": str(error)}
        return {} if reason is None else {"decision": "block", "reason": reason}

    return {"Stop": [HookMatcher(hooks=[on_stop], timeout=timeout)]}
