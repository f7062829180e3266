"""Work on the sources that a later problem with the very same sources can reuse."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    """The latest value of each name, kept for as long as what it depends on stays the same."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Hashable, Any]] = {}

    def recall(self, name: str, depends_on: Hashable, make: Callable[[], Value]) -> Value:
        kept = self._kept.get(name)
        if kept is None or kept[0] != depends_on:
            kept = self._kept[name] = depends_on, make()
        value: Value = kept[1]
        return value
