"""Finds a column again in a later file, whose headers may be spelled another way."""

from collections.abc import Collection

from engine.cells.categories import name_key
from engine.table.table import Table


def names_in(table: Table, names: Collection[str]) -> dict[str, str]:
    """What the table calls each of these columns, whatever the case or spacing, if it has it."""
    present = set(table.names)
    others: dict[str, list[str]] = {}
    for name in present.difference(names):
        others.setdefault(name_key(name), []).append(name)
    found = {name: [name] if name in present else others.pop(name_key(name), []) for name in names}
    return {name: own[0] for name, own in found.items() if len(own) == 1}
