import re

import numpy as np
import pytest

from engine.analysis.fitted import fit_model
from engine.detectors import METHOD_NAMES
from engine.norms.group_advice import suggest_group
from tests.planted import branches, claims, features_of


def fit(table, method="auto", parameters=None):
    rows = features_of(table, "branch")
    return rows, *fit_model(rows, method, parameters)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_value_that_is_ordinary_elsewhere_is_odd_in_its_own_group(rng, method):
    table = branches(rng, 600)
    table["takings"][0] = 2_000
    rows, fitted, scores = fit(table, method)
    assert scores[0] == scores.max()
    assert re.match(
        r"takings 2,000 is far above the usual \d+ to 1,1\d0 for branch 'Branch 0'",
        fitted.reasons(rows.take(np.array([0])))[0],
    )


def test_groups_of_different_spread_and_size_are_left_alone(rng):
    branch = rng.choice(40, 4_000, p=np.arange(1, 41) / 820)
    takings = rng.lognormal(3 + branch % 7, 0.2 + 0.2 * (branch % 4)).round(2)
    _, fitted, scores = fit({"branch": branch.astype(str), "takings": takings})
    assert (scores > fitted.automatic_cut).sum() <= 10


def test_a_small_group_falls_back_on_the_whole_table_and_says_so(rng):
    table = branches(rng, 600)
    table["branch"][:3], table["takings"][:3] = "Kiosk", (1_000, 3_000, 90_000)
    rows, fitted, scores = fit(table)
    assert (scores[:3] > fitted.automatic_cut).tolist() == [False, False, True]
    assert fitted.reasons(rows.take(np.array([2])))[0].endswith("in the whole table")
    assert re.match(r"3 rows judged against the whole table.*'Kiosk'", fitted.notes[0])


@pytest.mark.parametrize("method", ["auto", "mahalanobis"])
def test_an_unseen_group_falls_back_on_the_whole_table_and_says_so(rng, method):
    rows, fitted, _ = fit(branches(rng, 600), method)
    new = {"branch": ["Pop-up", "Branch 0"], "takings": [2_000, 2_000], "hours": [9, 9]}
    new = features_of(new, "branch", like=rows)
    assert (fitted.score(new) > fitted.automatic_cut).tolist() == [False, True]
    assert re.match(
        r"1 row judged against the whole table.*not seen: 'Pop-up'", fitted.notes_on(new)[0]
    )


def test_a_category_can_be_rare_in_one_group_only(rng):
    table = branches(rng, 1_500)
    table["currency"] = np.where(table["branch"] == "Branch 0", "GBP", "EUR")
    table["currency"][0] = "EUR"
    rows, fitted, scores = fit(table)
    assert scores[0] > fitted.automatic_cut
    reason = fitted.reasons(rows.take(np.array([0])))[0]
    assert reason.startswith("currency 'EUR' does not go with branch 'Branch 0'")


def test_sums_and_placeholders_are_still_checked_in_the_files_units(rng):
    table = branches(rng, 900)
    table["tips"] = rng.lognormal(4, 0.4, 900).round(2)
    table["banked"] = (table["takings"] + table["tips"]).round(2)
    table["banked"][1] += 5
    table["hours"][3:150:3] = -999
    _, fitted, scores = fit(table)
    assert (scores[[1, *range(3, 150, 3)]] > fitted.automatic_cut).all()


def test_a_sign_that_a_whole_small_group_shares_is_ordinary(rng):
    table = branches(rng, 2_000)
    table["branch"][:30], table["takings"][:30] = "Refunds", rng.normal(-200, 20, 30)
    _, fitted, scores = fit(table)
    assert (scores[:30] > fitted.automatic_cut).sum() <= 2


def test_masses_are_not_made_relative(rng):
    rows, fitted, _ = fit(branches(rng, 90), "transformed", {"mass": "hours"})
    assert np.array_equal(fitted.model_rows(rows).values[:, 1], rows.values[:, 1])


def test_the_category_that_explains_the_numbers_is_suggested(rng):
    table = {"shift": rng.choice(["early", "late"], 600), **branches(rng, 600)}
    assert suggest_group(features_of(table)) == "branch"
    assert suggest_group(features_of(table, "branch")) is None


def test_no_group_is_suggested_where_none_explains_anything(rng):
    table = claims(rng, 400)
    table["band"] = table["nights"].astype(str)
    assert suggest_group(features_of(table)) is None


def _judged(table, group):
    rows = features_of(table, group)
    fitted, scores = fit_model(rows, "auto")
    return np.flatnonzero(scores > fitted.automatic_cut), fitted.reasons(rows)


def test_an_error_is_no_part_of_its_small_groups_usual_range(rng):
    table = branches(rng, 45)
    table["takings"][0] = 7_777
    reason = _judged(table, "branch")[1][0]
    assert reason.startswith("takings 7,777 is far above the usual")
    assert " to 1," in reason


def test_codes_and_signs_that_are_usual_in_a_group_are_not_flagged(rng):
    kind = np.where(np.arange(3_000) < 45, "refund", "sale")
    hours = np.where(rng.random(3_000) < 0.7, 40, rng.choice([24, 32, 36], 3_000))
    hours[:45] = np.resize([24, 32, 32, 36, 40], 45)
    amount = rng.lognormal(4, 0.7, 3_000).round(2) * np.where(kind == "refund", -1, 1)
    flagged, _ = _judged({"kind": kind, "hours": hours, "amount": amount}, "kind")
    assert (flagged < 45).sum() <= 1


def test_a_category_that_only_bins_a_number_is_not_suggested(rng):
    year = rng.integers(1970, 2020, 1_000)
    table = {"decade": (year // 10).astype(str), "year": year, "length": rng.normal(size=1_000)}
    assert suggest_group(features_of(table)) is None
