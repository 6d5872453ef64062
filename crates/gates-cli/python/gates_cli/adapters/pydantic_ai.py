"""For pydantic-ai: `agent.output_validator(output_validator(verifier))`."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_ai import ModelRetry, RunContext

from .. import Verifier


def output_validator(verifier: Verifier) -> Callable[[RunContext[Any], Any], Awaitable[Any]]:
    """Asks the model to retry while a gate is unmet. Give the agent as many `retries` as rounds."""

    async def validate(context: RunContext[Any], output: Any) -> Any:
        if not context.partial_output and (reason := await verifier.objection_async()):
            raise ModelRetry(reason)
        return output

    return validate
