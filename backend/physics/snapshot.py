"""The state of some objects, and of all that they hold, kept so that it can be put back.

Objects are restored in place, so whatever refers to them stays right, and a class needs no code of
its own for it. Frozen dataclasses are values, and other libraries' objects are taken to have no
state, except for arrays, random generators and MuJoCo's data.
"""

from collections import deque
from collections.abc import Callable, Iterable
from copy import copy
from enum import Enum
from functools import cache, partial
from types import GeneratorType
from typing import Any

import mujoco
import numpy as np

_PACKAGE = __name__.removesuffix("physics.snapshot")
_CONTAINERS = (list, deque, set, dict)


class Snapshot:
    """Args:
    lasting: Objects to leave as they are, such as loaded models and their caches.
    """

    def __init__(self, roots: Iterable[object], lasting: Iterable[object] = ()) -> None:
        self._undos: list[Callable[[], object]] = []
        seen, waiting = set(map(id, lasting)), list(roots)
        while waiting:
            if id(each := waiting.pop()) not in seen:
                seen.add(id(each))
                waiting += self._keep(each)

    def restore(self) -> None:
        """It may be called any number of times, and after earlier snapshots' too."""
        for undo in self._undos:
            undo()

    def _keep(self, held: Any) -> list[object]:
        """Note how to restore one object, and give those that it holds."""
        if isinstance(held, GeneratorType):
            raise TypeError(f"A snapshot cannot hold the generator {held.__qualname__}.")
        if isinstance(held, np.ndarray):
            if held.flags.writeable:
                self._undos.append(partial(np.copyto, held, held.copy()))
        elif isinstance(held, mujoco.MjData):
            self._undos.append(partial(mujoco.mj_copyData, held, held.model, copy(held)))
        elif isinstance(held, np.random.Generator):
            bits = held.bit_generator
            self._undos.append(partial(setattr, bits, "state", bits.state))
            # It counts the generators that it has spawned, and only its constructor sets that.
            seeds: Any = bits.seed_seq
            self._undos.append(partial(type(seeds).__init__, seeds, **seeds.state))
        elif isinstance(held, (*_CONTAINERS, tuple)):
            if not isinstance(held, tuple):
                self._undos.append(partial(_refill, held, copy(held)))
            items = held.values() if isinstance(held, dict) else held
            # Lists grow with the take, and the arrays in them are results that never change.
            return [each for each in items if _has_state(each)]
        elif _has_state(held):
            self._undos.append(partial(_refill, vars(held), copy(vars(held))))
            return list(vars(held).values())
        return []


def _has_state(held: object) -> bool:
    kind: type = type(held)
    return _is_stateful(kind)


@cache
def _is_stateful(kind: type) -> bool:
    if kind.__module__.startswith(_PACKAGE) and not issubclass(kind, Enum):
        return not getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    return issubclass(
        kind, (*_CONTAINERS, tuple, mujoco.MjData, np.random.Generator, GeneratorType)
    )


def _refill(container: Any, items: Any) -> None:
    container.clear()
    (container.update if isinstance(container, set | dict) else container.extend)(items)
