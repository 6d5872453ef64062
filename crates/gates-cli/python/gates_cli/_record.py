"""The base of the generated types."""

import keyword
import sys
from collections.abc import Mapping
from typing import Any, ClassVar


class Record(dict[str, Any]):
    """A JSON object whose fields are attributes too. A keyword gains a `_`, as in `class_`."""

    _nested: ClassVar[Mapping[str, str]] = {}
    """The name of the type of each field that holds records."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        for name, value in fields.items():
            if name in self._nested and value is not None:
                kind = getattr(sys.modules[type(self).__module__], self._nested[name])
                value = [kind(item) for item in value] if isinstance(value, list) else kind(value)
            setattr(self, name + "_" * keyword.iskeyword(name), value)
