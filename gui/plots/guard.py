"""Keeps an error in painting from ending the application."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

Arguments = ParamSpec("Arguments")


def guarded(paint: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Report errors to the application's handler: PySide can crash on one that leaves `paint`."""

    @wraps(paint)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        try:
            paint(*arguments, **named)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return run
