"""The table of tabs. Each is a module here that defines `VIEW`, loaded when first shown."""

from importlib import import_module

from gui.views.base import View

VIEW_TITLES = {
    "overview": "Overview",
    "pairs": "Pairs",
    "embedding": "Map",
    "trees": "Trees",
    "exact": "Exact",
    "compare": "Compare",
    "evaluation": "Evaluation",
    "studies": "Studies",
}


def find_view(name: str) -> type[View]:
    return import_module(f"{__name__}.{name}").VIEW
