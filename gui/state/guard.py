"""Keeps an error in painting or showing from ending the application."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

Arguments = ParamSpec("Arguments")


def guarded(method: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Report errors to the application's handler: PySide can crash on one leaving an override."""

    @wraps(method)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        try:
            method(*arguments, **named)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)

    return run
