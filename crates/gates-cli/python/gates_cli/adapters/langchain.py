"""For LangChain: `create_agent(model, middleware=[GatesMiddleware(verifier)])`."""

from typing import Any

from langchain.agents.middleware import AgentMiddleware, hook_config
from langchain_core.messages import HumanMessage

from .. import Verifier


class GatesMiddleware(AgentMiddleware):
    """Jumps back to the model while a gate is unmet."""

    def __init__(self, verifier: Verifier) -> None:
        super().__init__()
        self.verifier = verifier

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return _update(self.verifier.objection())

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return _update(await self.verifier.objection_async())


def _update(reason: str | None) -> dict[str, Any] | None:
    return None if reason is None else {"messages": [HumanMessage(reason)], "jump_to": "model"}
