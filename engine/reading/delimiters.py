"""Which character separates a file's cells, where a comma may as well be a decimal mark."""

import re
from collections import Counter

_CANDIDATES = "\t;|,"  # From the least likely to occur inside a cell.
_LINES = 200
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"')
_COMMA_OUTSIDE_NUMBER = re.compile(r"(?<![0-9]),|,(?![0-9])")
_NUMBER_WITH_COMMA = re.compile(
    r"[^0-9,]{0,4}[0-9][0-9. \u00a0\u202f]*(,[0-9]+|(,[0-9]{3})+(\.[0-9]*)?)[^0-9,]{0,4}"
)
_NUMBER = re.compile(r"[-+]?[0-9][-+0-9.,eE]*")
_PADDING_TABS = re.compile(r'\t+(?=[ "]*[,;|])|(?<=[,;|])[ "]*\t+')


def find_delimiter(text: str) -> str:
    """From the start of the file. One column gets a delimiter that does not occur in it."""
    # More lines than are needed, since a quoted cell can take up several.
    start = "\n".join(text[:500_000].strip().split("\n", 5 * _LINES)[: 5 * _LINES])
    unquoted = _QUOTED.sub('""', start) if '"' in start else start
    lines = [
        line for line in re.split(r"[\r\n]+", unquoted, maxsplit=_LINES)[:_LINES] if line.strip()
    ]
    uncommented = [line for line in lines if not line.startswith(("# ", "##")) and line != "#"]
    lines = _without_padding(uncommented if len(uncommented) > 2 else lines)
    likely = [mark for mark in _CANDIDATES if 2 * sum(mark in x for x in lines) >= len(lines)]
    if likely in ([], [","]) and _has_spaced_numbers(lines):
        return " "
    if not likely and (in_header := [mark for mark in _CANDIDATES if mark in lines[0]]):
        return in_header[0]
    if likely in ([], [","]) and _is_one_column_of_numbers(lines):
        return ";"
    if len(likely) > 1 and likely[-1] == ",":
        loose = sum(bool(_COMMA_OUTSIDE_NUMBER.search(line)) for line in lines)
        likely = likely[:-1] if 2 * loose < len(lines) else likely
    return max(likely, key=lambda mark: _agreement(lines, mark), default=",")


def _agreement(lines: list[str], mark: str) -> int:
    """The most lines that the mark parts into the same number of fields."""
    return max(Counter(line.count(mark) for line in lines if mark in line).values())


def _without_padding(lines: list[str]) -> list[str]:
    """Tabs that stand only beside another delimiter, or at the ends of lines, part no cells."""
    bare = [_PADDING_TABS.sub("", line).strip() for line in lines]
    padded = sum(bool(_PADDING_TABS.search(line)) for line in lines)
    return bare if 2 * padded >= len(lines) > 2 * sum("\t" in line for line in bare) else lines


def _has_spaced_numbers(lines: list[str]) -> bool:
    """Whether spaces part the lower lines alike, with numbers, below a line that fits them."""
    rows = [line.split() for line in lines]
    upper, lower = rows[: len(rows) // 2 + 1], rows[len(rows) // 2 :]
    width, count = Counter(map(len, lower)).most_common(1)[0]
    numbers = [sum(bool(_NUMBER.fullmatch(cell)) for cell in row) for row in lower]
    has_lists = any("," in cell and not _NUMBER.fullmatch(cell) for row in lower for cell in row)
    has_start = (
        (len(rows[0]) == width and "," not in lines[0])
        or rows[0] == ['""'] * (width - 1)  # R gives no name to its row names.
        or any(
            len(row) == width and all(cell[0].isalpha() and "," not in cell for cell in row)
            for row in upper
        )
        or min(numbers) > max(2, width / 2)
    )
    return (
        width > 1
        and has_start
        and not has_lists
        and not all(re.fullmatch(r"\W?[-+0-9][0-9.,]* \D+", line) for line in lines[1:])  # 12 kg
        and min(count, sum(map(bool, numbers))) >= 0.8 * len(lower)
    )


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Whether there are commas, all inside numbers, below a header of one name."""
    with_commas = [line for line in lines if "," in line]
    is_named = "," not in lines[0]
    return is_named and bool(with_commas) and all(map(_NUMBER_WITH_COMMA.fullmatch, with_commas))
