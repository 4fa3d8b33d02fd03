import numpy as np
import pytest

from engine.project.journal import Journal, read_journal
from engine.reading.files import read_table
from engine.review import Review, Verdict
from engine.table.extract import column_roles

INVOICES = {
    "invoice": [f"{k:05d}" for k in range(700, 720)],
    "vendor": ["Elstow", "Fennick"] * 10,
    "amount": [f"{1_000 + 37.5 * k:.2f}" for k in range(20)],
}
NO_ID = {name: INVOICES[name] for name in ("vendor", "amount")}


@pytest.fixture
def table(write_csv):
    return lambda columns: read_table(write_csv(columns))


def mark(table, rows, verdict=Verdict.CONFIRMED, note=None, review=None):
    return (review or Review()).marked(
        table, column_roles(table, {}), np.array(rows), verdict, note
    )


def verdicts(review):
    return {row: mark.verdict for row, mark in review.marks.items()}


def reverse(columns):
    return {name: cells[::-1] for name, cells in columns.items()}


@pytest.mark.parametrize("columns", [INVOICES, NO_ID])
def test_verdicts_follow_their_rows_when_the_file_is_sorted(table, columns):
    review = mark(table(columns), [2, 5])
    assert list(review.on(table(reverse(columns))).marks) == [17, 14]


def test_a_verdict_follows_the_id_through_a_correction_and_lost_zeros(table):
    changed = INVOICES | {"invoice": range(700, 720), "amount": [5.5] * 20}
    assert list(mark(table(INVOICES), [4]).on(table(changed)).marks) == [4]


def test_without_an_id_the_spelling_of_cells_does_not_matter(table):
    respelled = {
        "amount": [f"${float(amount):,.1f}" for amount in NO_ID["amount"]],
        "extra": range(20),
        "vendor": [vendor.upper() + " " for vendor in NO_ID["vendor"]],
    }
    assert list(mark(table(NO_ID), [3]).on(table(respelled)).marks) == [3]


def test_row_numbers_do_not_carry_a_verdict_to_another_row(table):
    numbered = {"id": range(1, 21)}
    review = mark(table(numbered | NO_ID), [2])
    assert list(review.on(table(numbered | reverse(NO_ID))).marks) == [17]


def test_identical_rows_keep_their_own_verdicts(table):
    twins = table({name: [*cells, cells[0], cells[0]] for name, cells in INVOICES.items()})
    review = mark(twins, [21], Verdict.DISMISSED, review=mark(twins, [0]))
    assert verdicts(review.on(twins)) == {0: Verdict.CONFIRMED, 21: Verdict.DISMISSED}


def test_a_verdict_on_a_row_that_is_gone_comes_back_with_it(table):
    later = {name: cells[10:] for name, cells in INVOICES.items()}
    away = mark(table(INVOICES), [1, 12], note="seen").on(table(later))
    assert list(away.marks) == [2] and len(away) == 2
    back = away.on(table(INVOICES))
    assert {row: mark.note for row, mark in back.marks.items()} == {1: "seen", 12: "seen"}


def test_clearing_a_verdict_keeps_the_note(table):
    opened = table(INVOICES)
    review = mark(
        opened, [1, 2], Verdict.NONE, review=mark(opened, [1], note="ask", review=mark(opened, [2]))
    )
    assert {row: (m.verdict, m.note) for row, m in review.marks.items()} == {1: ("", "ask")}


def test_the_journal_gives_back_all_but_a_torn_last_line(table, tmp_path):
    opened, path = table(INVOICES), tmp_path / "journal"
    journal = Journal(path, opened.path)
    first = mark(opened, [1, 2], note="naïve\nnote")
    second = mark(opened, [2], Verdict.NONE, "", first)
    for review in first, second:
        journal.record(review)
        assert read_journal(path).review == review
    journal.record(mark(opened, [9], review=second))
    path.write_bytes(path.read_bytes()[:-5])
    assert read_journal(path).review == second


@pytest.mark.parametrize("columns", [INVOICES, NO_ID])
def test_the_case_of_the_headers_does_not_matter(table, columns):
    later = {name.upper(): cells for name, cells in reverse(columns).items()}
    assert list(mark(table(columns), [2]).on(table(later)).marks) == [17]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            [f"{k / 10 + 0.7:.1f}%" for k in range(20)],
            [f"{k / 1000 + 0.007:.3f}" for k in range(20)],
        ),
        ([repr(k / 7) for k in range(20)], [f"{k / 7:.15g}" for k in range(20)]),
        (["yes", "no"] * 10, ["TRUE", "FALSE"] * 10),
        (["007", "012"] * 10, ["7", "12"] * 10),
        (["North", "n/a"] * 10, ["North", ""] * 10),
    ],
)
def test_verdicts_survive_what_a_spreadsheet_does_to_cells(table, before, after):
    review = mark(table(NO_ID | {"x": before}), range(20))
    assert len(review.on(table(NO_ID | {"x": after})).marks) == 20


@pytest.mark.parametrize("numbers", [range(20, 0, -1), [*range(1, 8), *range(10, 23)]])
def test_row_numbers_identify_nothing_even_when_sorted_or_thinned(table, numbers):
    review = mark(table({"id": numbers} | NO_ID), [2])
    assert not review.on(table({"id": range(1, 21)} | NO_ID | {"amount": [5.5] * 20})).marks


def test_invoice_numbers_that_start_low_are_still_ids(table):
    numbered = INVOICES | {"invoice": range(8, 28)}
    assert list(mark(table(numbered), [4]).on(table(numbered | {"amount": [5.5] * 20})).marks) == [
        4
    ]


def test_a_verdict_does_not_pass_to_another_row_of_a_repeated_id(table):
    twice = INVOICES | {"invoice": ["00701", *INVOICES["invoice"][1:]]}
    review = mark(table(twice), [0], Verdict.DISMISSED)
    assert not review.on(table({name: cells[1:] for name, cells in twice.items()})).marks


def test_a_renamed_column_still_tells_rows_apart(table):
    renamed = {"vendor": NO_ID["vendor"], "total": NO_ID["amount"]}
    opened = table(renamed)
    review = mark(opened, [4], review=mark(table(NO_ID), [2]).on(opened))
    assert list(review.on(table(reverse(renamed))).marks) == [15]


def test_a_damaged_journal_gives_nothing(tmp_path):
    (tmp_path / "journal").write_text('{"subject": "a.csv"}\n7')
    assert read_journal(tmp_path / "journal") is None
