"""Run gates from Python: a thin, typed layer over `gates --json`.

>>> result = gates_cli.check(root=".", approve=True)
>>> result.verdict, result.feedback, result.gates, result.caveats

An unmet gate is an ordinary result. `GatesError` means that there is no verdict.
"""

from ._call import CheckOptions, CiOptions, GatesError, Options, find_binary
from ._jobs import check, check_async, ci, ci_async, status, status_async
from ._verifier import NotMet, Verifier
from .types import Caveat, Event, GateStatus, Result, Verdict

__all__ = [
    "Caveat",
    "CheckOptions",
    "CiOptions",
    "Event",
    "GateStatus",
    "GatesError",
    "NotMet",
    "Options",
    "Result",
    "Verdict",
    "Verifier",
    "check",
    "check_async",
    "ci",
    "ci_async",
    "find_binary",
    "status",
    "status_async",
]
