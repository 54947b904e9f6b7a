"""A cache of a method's last results, for an object that is sent to workers."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")

KEPT = 32


class Recent(Generic[T]):
    """It calls a function through `lru_cache`, and can be pickled, as a bound method's cache cannot."""

    def __init__(self, function: Callable[..., T]) -> None:
        self._function, self._cached = function, lru_cache(KEPT)(function)

    def __call__(self, *arguments: Hashable) -> T:
        return self._cached(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._function,)
