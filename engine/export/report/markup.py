"""HTML and SVG as a tree of elements, so that a file's text can only ever be text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

Child = Element | str | None


def tag(name: str, *children: Child, **attributes: object) -> Element:
    """In an attribute's name, a last underscore is dropped and the others become hyphens."""
    element = Element(name)
    for key, value in attributes.items():
        text = f"{value:.1f}" if isinstance(value, float) else str(value)
        element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def section(title: str, *parts: Child, style: str = "whole") -> Element:
    return tag("section", tag("h2", title), *parts, class_=style)


def facts(pairs: Iterable[tuple[str, Child]]) -> Element:
    return tag(
        "dl", *(part for name, value in pairs for part in (tag("dt", name), tag("dd", value)))
    )


def table(
    titles: Sequence[str], rows: Iterable[Sequence[Child]], numbers: Sequence[int]
) -> Element:
    """`numbers` lists the columns that are aligned to the right."""

    def line(kind: str, cells: Sequence[Child]) -> Element:
        styles = ({"class": "number"} if k in numbers else {} for k in range(len(cells)))
        return tag("tr", *(tag(kind, c, **style) for c, style in zip(cells, styles, strict=True)))

    body = (line("td", cells) for cells in rows)
    return tag("table", tag("thead", line("th", titles)), tag("tbody", *body))
