"""Tables to try Isoscope on. All but Fisher's iris are generated here from a seed."""

import csv
import io
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.analysis.settings import Settings
from engine.core.arrays import Flags, Floats
from engine.core.features import Role
from engine.core.outputs import Kind, atomic_write
from engine.core.thresholds import Rule, Threshold
from resources import FOLDER

Columns = Mapping[str, np.ndarray]

# The row of each error that `ledger` plants, with the column that gives it away.
LEDGER_ERRORS = {
    311: "net",  # A slipped decimal, carried into the tax and the total.
    874: "total",  # A total that does not add up.
    1290: "date",  # The wrong century.
    1733: "net",  # The wrong sign.
    2108: "items",  # A placeholder.
    2542: "vendor",  # A misspelt name.
}
_VENDORS = [
    f"{first} {second}"
    for first in ("Alderwick", "Brightmoor", "Corvane", "Dunmere", "Elstow", "Fennick")
    for second in ("Supplies", "Freight", "Print", "Catering")
]


def ledger(seed: int = 0, row_count: int = 3_000) -> Columns:
    """Invented purchases, with the errors of `LEDGER_ERRORS` and one invoice entered twice."""
    rng = np.random.default_rng(seed)
    department = rng.choice(4, row_count, p=[0.4, 0.3, 0.2, 0.1])
    items = rng.poisson(11, row_count) + 1
    net = (items * rng.lognormal(3.1 + 0.2 * department, 0.4)).round(2)
    net[311] *= 100
    net[1733] *= -1
    tax = (net * rng.choice([0.21, 0.09], row_count, p=[0.7, 0.3])).round(2)
    total = net + tax
    total[874] += 90
    items[2108] = 999
    date = np.busday_offset(
        np.array("2025-01-02", "M8[D]"), np.sort(rng.integers(0, 258, row_count))
    )
    date[1290] = np.datetime64(str(date[1290]).replace("2025", "1925"))
    vendor = rng.choice(np.array(_VENDORS, dtype=object), row_count)
    vendor[2542] = "Corvain Print"
    columns = {
        "invoice": np.array([f"{4_000 + k:06d}" for k in range(row_count)]),
        "date": date,
        "vendor": vendor,
        "department": np.array(["Operations", "Sales", "Research", "Legal"])[department],
        "items": items,
        "net": np.char.mod("%.2f", net),
        "tax": np.char.mod("%.2f", tax),
        "total": np.char.mod("%.2f", total),
    }
    for column in columns.values():
        column[2001] = column[2000]
    return columns


def sensor() -> Columns:
    """A pump, every ten minutes. Its thermometer sticks, its gauge drops out, and once it leaks."""
    row_count = 2_016
    rng, steps = np.random.default_rng(0), np.arange(row_count)
    load = np.sin(2 * np.pi * steps / 144) + rng.normal(0, 0.15, row_count)
    flow = (52 + 9 * load).round(1)
    pressure = (4.1 + 0.05 * (flow - 52) + rng.normal(0, 0.03, row_count)).round(2)
    temperature = (61 + 4 * load + rng.normal(0, 0.4, row_count)).round(1)
    temperature[700:724] = temperature[700]
    pressure[1_210:1_216] = -999
    pressure[1_620:1_623] -= 0.8
    moments = np.datetime64("2025-03-03T00:00") + steps * np.timedelta64(10, "m")
    return {
        "time": np.char.replace(moments.astype(str), "T", " "),
        "flow": flow,
        "pressure": pressure.round(2),
        "temperature": temperature,
    }


def store_sales() -> Columns:
    """Two years of weeks in 12 stores. One has a slipped digit, one a wrong region, one a typo."""
    rng, weeks = np.random.default_rng(0), 104
    towns = "Ashby Birchley Carrow Denholm Eastmere Fallowby Glenrock Hartwell Ivybank Juniper"
    names = np.array([*towns.split(), "Kingsmoor", "Larkfield"], object)
    store, week = np.tile(np.arange(len(names)), weeks), np.arange(weeks).repeat(len(names))
    season = 1 + 0.1 * np.sin(2 * np.pi * week / 52)
    size = np.geomspace(150, 4_000, len(names))[store] * season
    customers = (size * rng.lognormal(0, 0.05, len(store))).round().astype(int)
    sales = customers * rng.normal(23, 0.9, len(store))
    regions = np.array(["North", "South", "East", "West"])[store % 4]
    stores = names[store]
    sales[40 * len(names) + 1] *= 10
    regions[66 * len(names) + 4] = "West"
    stores[81 * len(names) + 7] = "Hartwel"
    return {
        "week": np.datetime64("2024-01-01") + 7 * week,
        "store": stores,
        "region": regions,
        "customers": customers,
        "sales": np.char.mod("%.2f", sales),
    }


def survey() -> Columns:
    """Answers with a code for no age, a height in metres, refusals, and one form sent twice."""
    rng, row_count = np.random.default_rng(0), 900
    age, height = rng.integers(18, 80, row_count), rng.normal(171, 9, row_count).round()
    income = np.char.mod("%.0f", rng.lognormal(10.4, 0.45, row_count).round(-2)).astype(object)
    mood = rng.normal(3.4, 0.8, row_count)
    age[[57, 433, 790]], height[204] = 999, 1.78
    income[rng.choice(row_count, 30, replace=False)] = "declined"
    answers = {
        "age": age,
        "height_cm": np.char.mod("%g", height),
        "area": rng.choice(["City", "Suburb", "Town", "Countryside"], row_count),
        "income": income,
        **{
            topic: np.clip(mood + rng.normal(0, 0.7, row_count), 1, 5).round().astype(int)
            for topic in ("service", "quality", "speed")
        },
        "minutes": rng.lognormal(2, 0.3, row_count).round(1),
    }
    for column in answers.values():
        column[612] = column[611]
    return {"respondent": np.char.mod("R%04d", np.arange(row_count) + 1), **answers}


def copula(seed: int = 0) -> tuple[Floats, Flags]:
    """MATLAB's example: 1,000 Gaussian-copula points, 5% of them with x multiplied by 5."""
    rng = np.random.default_rng(seed)
    normal = rng.multivariate_normal([0, 0], [[1, 0.05], [0.05, 1]], 1_000, method="cholesky")
    points = (1 + np.vectorize(math.erf)(normal / math.sqrt(2))) / 2
    planted = rng.permutation(1_000) < 50
    points[planted, 0] *= 5
    return points, planted


def three_normals(seed: int = 0) -> tuple[Floats, Flags]:
    """Thesis, Table 4.3: 980 standard normal points, with 10 around -15 and 10 around 15."""
    means = np.repeat([0.0, -15.0, 15.0], [980, 10, 10])
    return np.random.default_rng(seed).normal(means)[:, None], means != 0


def counterexample(seed: int = 0) -> tuple[Floats, Flags]:
    """After the thesis, 2.3.4: a long cross, and four outliers between its arms."""
    rng = np.random.default_rng(seed)
    arms = np.column_stack([np.linspace(-10, 10, 48), np.zeros(48)])
    cross = np.vstack([arms, arms[:, ::-1]]) + rng.normal(0, 0.15, (96, 2))
    outliers = rng.normal([[4, 4], [-4, 4], [-4, -4], [4, -4]], 0.15)
    return np.vstack([cross, outliers]), np.arange(100) >= 96


def subspace(seed: int = 0, far_columns: int = 3, correlation: float = 0) -> tuple[Floats, Flags]:
    """Thesis, Table 3.24: 100 normal points, and (4, ..., 4), which is far in only some columns."""
    means = np.where(np.arange(10) < far_columns, 0.0, 4.0)
    covariance = np.full((10, 10), correlation) + (1 - correlation) * np.eye(10)
    rng = np.random.default_rng(seed)
    points = rng.multivariate_normal(means, covariance, 100, method="cholesky")
    return np.vstack([points, np.full(10, 4.0)]), np.arange(101) == 100


def iris() -> Columns:
    """R. A. Fisher, "The use of multiple measurements in taxonomic problems", 1936."""
    names, *rows = csv.reader((FOLDER / "iris.csv").read_text("utf-8").splitlines())
    return dict(zip(names, np.array(rows).T, strict=True))


def _columns(points: Floats, planted: Flags | None = None) -> Columns:
    columns = {f"x{k + 1}": column.round(6) for k, column in enumerate(points.T)}
    return columns if planted is None else {**columns, "planted": np.where(planted, "yes", "no")}


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    description: str
    columns: Callable[[], Columns]
    settings: Settings = field(default_factory=Settings)
    is_everyday: bool = False  # Or else it is from the thesis or MATLAB.

    def write(self, folder: Path) -> Path:
        columns = self.columns()
        text = io.StringIO()
        csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
        path = folder / f"{self.name}.csv"
        with atomic_write(path, Kind.TABLE) as file:
            file.write(text.getvalue().encode())
        return path


_LABELLED = {"planted": Role.LABEL}
_FIVE_PERCENT = Threshold(Rule.SHARE, 0.05)

SAMPLES = {
    sample.name: sample
    for sample in (
        *(
            Sample(*described, is_everyday=True)
            for described in (
                ("ledger", "Payments", "3,000 invoices, one entered twice", ledger),
                ("sensor", "A sensor", "Two weeks of a pump's readings", sensor),
                ("store-sales", "Sales by store", "Two years of 12 stores, by week", store_sales),
                ("survey", "A survey", "900 answers, some of them impossible", survey),
            )
        ),
        Sample(
            "copula",
            "Copula with outliers",
            "MATLAB's contour example",
            lambda: _columns(*copula()),
            Settings("forest", roles=_LABELLED, threshold=_FIVE_PERCENT),
        ),
        Sample(
            "iris",
            "Iris flowers",
            "Fisher's 150 flowers, as in MATLAB",
            iris,
            Settings("forest", roles={"species": Role.IGNORED}, threshold=_FIVE_PERCENT),
        ),
        Sample(
            "ten-points",
            "Ten points",
            "Thesis: small enough to check by hand",
            lambda: _columns(np.sort(np.random.default_rng(3).uniform(size=(10, 1)), axis=0)),
            Settings("forest", threshold=Threshold(Rule.TOP, 1)),
        ),
        Sample(
            "three-normals",
            "Three normals",
            "Thesis: two small, far groups",
            lambda: _columns(*three_normals()),
            Settings("forest", roles=_LABELLED, threshold=Threshold(Rule.TOP, 20)),
        ),
        Sample(
            "counterexample",
            "Outliers near the centre",
            "Thesis: only neighbours find them",
            lambda: _columns(*counterexample()),
            Settings(
                "transformed",
                {"transform": "neighbours"},
                roles=_LABELLED,
                threshold=Threshold(Rule.TOP, 4),
            ),
        ),
        Sample(
            "subspace",
            "Outlier in a subspace",
            "Thesis: far in 3 of 10 columns",
            lambda: _columns(*subspace()),
            Settings("transformed", roles=_LABELLED, threshold=Threshold(Rule.TOP, 5)),
        ),
    )
}
