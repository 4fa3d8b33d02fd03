"""Undo and redo, over frozen states."""

from typing import Generic, TypeVar

State = TypeVar("State")

_MOST_STEPS = 200


class History(Generic[State]):
    def __init__(self, state: State) -> None:
        self.state = state
        self._past: list[State] = []
        self._future: list[State] = []
        self._gesture: object = None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def record(self, state: State, gesture: object = None) -> None:
        """Successive states of one `gesture`, such as a drag, are undone together."""
        if gesture is None or gesture != self._gesture:
            self._past = [*self._past[1 - _MOST_STEPS :], self.state]
        self.state, self._future, self._gesture = state, [], gesture

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, source: list[State], destination: list[State]) -> None:
        if source:
            destination.append(self.state)
            self.state, self._gesture = source.pop(), None
