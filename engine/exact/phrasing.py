"""A comparison as sentences and tables, the same for the window and the command."""

from engine.core.wording import counted
from engine.exact.comparison import CleanExtreme, Comparison
from engine.exact.distribution import Distribution, Isolation

Cells = list[list[str]]

# Chances below this print as 0.00000.
_SHOWN = 5e-6


def sentence(found: Comparison, clean: CleanExtreme | None, is_near: bool = False) -> str:
    """How soon the row is isolated, and whether the most extreme row of clean data is as soon."""
    own = found.own
    if own.copies == found.row_count:
        return "No row differs from this one here, so no split can set it apart."
    splits = f"{own.splits.mean:.1f} splits on average"
    if own.copies > 1:
        alike = counted(own.copies - 1, "other")
        fact = f"This row ties with {alike} here; together they are set apart in {splits}."
    else:
        fact = f"This row is isolated in {splits}."
    # The smallest distances are easy to isolate too, and must not be taken for far ones.
    if is_near and own.path_length < found.typical.path_length:
        return f"{fact} It lies unusually near, not far."
    return f"{fact} {_verdict(found, clean)}".strip()


def stands_out(found: Comparison, clean: CleanExtreme) -> bool:
    return found.own.path_length < clean.fewest or bool(clean.is_beyond[found.row])


def _verdict(found: Comparison, clean: CleanExtreme | None) -> str:
    own = found.own
    if own.copies > 1:
        if clean is None:
            return ""
        if stands_out(found, clean):
            return "They stand out: clean data of this size and skew seldom has such rows."
        return "They do not stand out from clean data of this size and skew."
    if clean is None:
        advice = " One column, or the distance, can be compared with clean data."
        caution = "Some row is the easiest in any table, so that alone proves nothing."
        return caution + advice * bool(own.splits.trees)
    yardstick = (
        "The most extreme row of clean data of this size and skew takes "
        f"{clean.fewest:.1f} to {clean.most:.1f}"
    )
    if own.path_length < clean.fewest:
        return f"{yardstick}, so this one stands out."
    if stands_out(found, clean):
        return f"{yardstick}. This one lies farther out, but other far rows shield it."
    return f"{yardstick}, so this one does not stand out here."


def moments(found: Comparison) -> str:
    splits = found.own.splits
    mean = _with_margin(splits.mean, splits.margin(splits.counts))
    return f"Mean {mean} splits, variance {splits.variance:,.2f}."


def provenance(found: Comparison) -> str:
    """What is exact, what is counted, and on which rows."""
    own, rows = found.own, counted(found.row_count, "row")
    if own.splits.trees:
        text = (
            f"Simulated with {own.splits.trees:,} trees on all {rows}: "
            f"an exact result is out of reach, as {own.why_simulated}."
        )
    else:
        text = f"Exact, for all {rows}."
    if found.full and found.limited:
        fewest = min(found.full.splits.trees, found.limited.splits.trees)
        text += f" Each forest has {fewest:,} trees on the same rows."
    return text


def limit_sentence(found: Comparison) -> str:
    own = found.own
    left = own.rows_left
    known = f"simulated with {left.trees:,} trees" if left.trees else "exact"
    return (
        f"Trees that stop after {counted(own.height_limit, 'split')} leave "
        f"{_with_margin(left.mean, left.margin(left.counts))} rows in this row's leaf on average, "
        f"for a path length of {_limited_length(own)} ({known})."
    )


def shown_splits(found: Comparison) -> range:
    """The split counts with a chance worth a line."""
    parts = [found.own.splits, *([found.full.splits] if found.full else [])]
    first = min(part.quantile(_SHOWN) for part in parts)
    return range(
        min(first, 1) if first <= 5 else first, max(p.quantile(1 - _SHOWN) for p in parts) + 1
    )


def splits_table(found: Comparison) -> Cells:
    """A header, then a line for each number of splits, after the thesis's Tables 3.1 and 3.2."""
    own, limit, counts = found.own, found.own.height_limit, shown_splits(found)
    labels = ["Splits", *map(str, counts), f"More than {limit}", "Mean", "Variance"]
    labels += ["Path length", f"Path length, limit {limit}"]

    def chances(splits: Distribution) -> list[float]:
        return [*map(splits.at, counts), 1 - splits.at_most(limit)]

    def column(title: str, part: Isolation) -> list[str]:
        moments = part.splits.mean, part.splits.variance, part.path_length
        return [title, *(f"{p:.5f}" for p in chances(part.splits)), *(f"{m:.3f}" for m in moments)]

    limited_length = f"{own.limited_path_length:.3f}"
    if own.splits.trees:
        spans = [
            f"{low:.4f} to {high:.4f}"
            for low, high in map(own.splits.interval, chances(own.splits))
        ]
        margin = f"± {own.splits.margin(own.splits.counts):.3f}"
        columns = [
            [*column("Simulated", own), limited_length],
            ["95% interval", *spans, margin, "", margin, f"± {own.limited_margin:.3f}"],
        ]
    else:
        columns = [[*column("Exact", own), "" if own.rows_left.trees else limited_length]]
    if found.full and found.limited:
        columns.append([*column("Full trees", found.full), ""])
        *each, stopped = chances(found.limited.splits)
        cells = [f"{p:.5f}" if s <= limit else "" for s, p in zip(counts, each, strict=True)]
        length = f"{found.limited.limited_path_length:.3f}"
        columns.append(["Limited trees", *cells, f"{stopped:.5f}", "", "", "", length])
    return [list(line) for line in zip(labels, *columns, strict=True)]


def rows_left_table(found: Comparison) -> Cells:
    """The rows in the leaf at the limit. Past the first eight sizes, each line spans twice more."""
    own, limited = found.own.rows_left, found.limited
    header = ["Rows left", *(["Simulated", "95% interval"] if own.trees else ["Exact"])]
    table = [header + ["Limited trees"] * (limited is not None)]
    first = found.own.copies
    while first <= own.quantile(1 - _SHOWN):
        last = min(first + max(first - found.own.copies, 1) - 1, found.row_count)
        last = first if first < found.own.copies + 8 else last
        chance = _between(own, first, last)
        line = [str(first) if first == last else f"{first} to {last}", f"{chance:.5f}"]
        if own.trees:
            line.append("{:.4f} to {:.4f}".format(*own.interval(chance)))
        if limited:
            line.append(f"{_between(limited.rows_left, first, last):.5f}")
        if chance >= _SHOWN:
            table.append(line)
        first = last + 1
    return table


def _between(counts: Distribution, first: int, last: int) -> float:
    return float(counts.probabilities[first : last + 1].sum())


def _limited_length(own: Isolation) -> str:
    return _with_margin(own.limited_path_length, own.limited_margin)


def _with_margin(value: float, margin: float) -> str:
    return f"{value:,.2f} ± {margin:,.2f}" if margin >= 0.005 else f"{value:,.2f}"
