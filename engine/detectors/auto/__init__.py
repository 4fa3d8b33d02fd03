"""Auto, the default method."""

from engine.detectors.auto.method import METHOD

__all__ = ["METHOD"]
