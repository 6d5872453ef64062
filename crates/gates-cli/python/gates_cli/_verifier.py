"""Decides whether an agent may finish. Every adapter is a few lines around this."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._call import CheckOptions, GatesError
from ._jobs import check, check_async
from .types import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OPENING = "The task is not done: its gates are not met. Fix the cause, then finish again.\n\n"


class NotMet(Exception):
    """The agent was sent back as often as allowed, and the gates are still not met."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"the gates are still not met:\n{result.feedback}")
        self.result = result


class Verifier:
    """Checks the gates each time that one agent wants to finish.

    A handoff lets the agent go, so read `result.verdict` before you rely on the work.
    """

    def __init__(self, *, max_rounds: int = 6, **options: Unpack[CheckOptions]) -> None:
        self.max_rounds = max_rounds
        """How many times in a row the agent is sent back before `NotMet` is raised."""
        self.result: Result | None = None
        """The latest result."""
        self._options = options
        self._rounds = 0

    def objection(self) -> str | None:
        """What to tell the agent, or None if it may finish."""
        try:
            return self._judge(check(**self._options))
        except GatesError as error:
            return self._judge(_result_of(error))

    async def objection_async(self) -> str | None:
        """As `objection`."""
        try:
            return self._judge(await check_async(**self._options))
        except GatesError as error:
            return self._judge(_result_of(error))

    def _judge(self, result: Result) -> str | None:
        self.result = result
        rounds, self._rounds = self._rounds, 0
        if result.verdict not in ("unmet", "invalid"):
            return None
        if rounds >= self.max_rounds:
            raise NotMet(result)
        self._rounds = rounds + 1
        return _OPENING + result.feedback


def _result_of(error: GatesError) -> Result:
    """An agent that breaks or deletes its ledger is sent back like any other."""
    if error.result is None:
        raise error
    return error.result
