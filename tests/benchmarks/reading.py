"""From a mixed CSV to features: beside pandas, in another form, and at ten times the rows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.reading.files import read_table
from engine.table.extract import column_roles, extract_features
from tests.benchmarks.timing import best_process, best_seconds, print_ratio

ROWS = 1_000_000
MONEY = ("amount", "fee", "tax", "balance")
CATEGORIES = ("vendor", "channel", "office")


def invoices(first, count):
    return pc.utf8_lpad(pa.array(first + np.arange(count)).cast(pa.string()), 9, "0")


def ledger(rows):
    """Twelve columns of text: an ID, a date, three categories and seven numbers."""
    rng = np.random.default_rng(0)

    def choice(words):
        return pa.array(words).take(rng.integers(0, len(words), rows))

    columns = {
        "invoice": invoices(0, rows),
        "date": np.datetime64("2025-01-01") + rng.integers(0, 365, rows),
        "vendor": choice([f"Vendor {k}" for k in range(2000)]),
        "channel": choice(["card", "transfer", "cash"]),
        "office": choice([f"Office {k}" for k in range(12)]),
        **{name: rng.lognormal(6, 1.5, rows).round(2) for name in MONEY},
        "items": rng.poisson(4, rows),
        "weight": rng.normal(20, 4, rows).round(4),
        "discount": pa.array(rng.uniform(size=rows).round(2), mask=rng.random(rows) < 0.1),
    }
    return pa.table(columns).cast(pa.schema([(name, pa.string()) for name in columns]))


def continental(table):
    """With decimal commas, thousands points and euro signs."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in (*MONEY, "weight", "discount"):
        cells = pc.replace_substring(columns[name], ".", ",")
        if name in MONEY:
            cells = pc.replace_substring_regex(cells, r"(\d)(\d{3})(,|$)", r"\1.\2\3")
            cells = pc.replace_substring_regex(cells, r"^(\d+)(\d{3})\.", r"\1.\2.")
            cells = pc.binary_join_element_wise(cells, "€", " ")
        columns[name] = cells
    return pa.table(columns)


def save(table, path, delimiter=",", copies=1):
    options = pyarrow.csv.WriteOptions(delimiter=delimiter, quoting_style="none")
    with pyarrow.csv.CSVWriter(path, table.schema, write_options=options) as writer:
        for k in range(copies):
            writer.write(table.set_column(0, "invoice", invoices(k * len(table), len(table))))
    return path


def with_isoscope(path):
    table = read_table(path)
    features = extract_features(table, column_roles(table, {}))
    assert features.values.shape[1] == 11 and len(table.notes) == 1  # That 'invoice' is an ID.


def with_pandas(path):
    import pandas as pd

    frame = pd.read_csv(path, dtype={"invoice": str}, parse_dates=["date"]).drop(columns="invoice")
    frame["date"] = frame["date"].astype("int64")
    for name in CATEGORIES:
        frame[name] = pd.factorize(frame[name])[0]
    frame.to_numpy(float)


def main(folder):
    table = ledger(ROWS)
    plain = save(table, folder / "plain.csv")
    decorated = save(continental(table), folder / "decorated.csv", ";")

    ours = best_seconds(lambda: with_isoscope(plain))
    peer = best_seconds(lambda: with_pandas(plain))
    print_ratio(f"{ROWS:,} x 12 mixed CSV to features", ours, "pandas", peer)
    seconds = best_seconds(lambda: with_isoscope(decorated))
    print(f"With decimal commas and euro signs: {seconds:.3f} s; {seconds / ours:.2f}x as long")

    larger = save(table, folder / "larger.csv", copies=10)
    command = [sys.executable, "-m", "tests.benchmarks.reading"]
    small, large = best_process([*command, plain], 2), best_process([*command, larger], 1)
    print(
        f"Ten times the rows, whole process: {large[0]:.1f} s and {large[1]:.0f} MB; "
        f"{large[0] / small[0]:.1f}x the time and {large[1] / small[1]:.1f}x the memory"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        with_isoscope(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
