"""Several methods on the same rows: how far they agree, and which rows each one flags."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from engine.analysis.fitted import fit_model
from engine.analysis.result import Result
from engine.core.arrays import Flags, Floats, Integers, read_only
from engine.core.errors import IsoscopeError
from engine.core.features import Features
from engine.core.parameters import Value
from engine.core.progress import SILENT, Progress
from engine.core.thresholds import Ranking, Rule, Threshold
from engine.detectors import find_method
from engine.findings.cells import Cells
from engine.norms.norms import Norms

_WARM_UP_ROWS = 30


def mistakes(order: Integers, reference: Integers, count: int) -> int:
    """How many of the reference's top rows are missing from the other's (thesis, 3.5)."""
    wanted = reference[:count]
    return len(wanted) - int(np.count_nonzero(np.isin(wanted, order[:count])))


def order_mistakes(order: Integers, reference: Integers, count: int) -> int:
    """At how many of the top places the two lists hold different rows."""
    return int(np.count_nonzero(order[:count] != reference[:count]))


@dataclass(frozen=True, eq=False)
class Run:
    method: str
    parameters: Mapping[str, Value]
    scores: Floats
    ranking: Ranking
    automatic_cut: float
    seconds: float
    notes: tuple[str, ...]

    @property
    def label(self) -> str:
        return find_method(self.method).label

    @property
    def help(self) -> str:
        return find_method(self.method).help

    def flagged_count(self, threshold: Threshold) -> int:
        return self.ranking.cut(threshold, self.automatic_cut).flagged_count


@dataclass(frozen=True, eq=False)
class Votes:
    """The rows that some method flags or has in its top, those with most flags first."""

    rows: Integers
    ranks: Integers  # (rows, runs)
    flags: Flags  # (rows, runs)
    flagged_counts: list[int]  # (runs,)


@dataclass(frozen=True, eq=False)
class Comparison:
    runs: tuple[Run, ...]
    problems: Mapping[str, str] = field(default_factory=dict)  # By label: why it could not run.

    def shared_counts(self, count: int) -> Integers:
        """(runs, runs) how many rows each two have in common among their top `count`."""
        tops = [run.ranking.order[:count] for run in self.runs]
        shared = np.zeros((len(tops), len(tops)), np.intp)
        for k, top in enumerate(tops):
            inside = np.zeros(len(self.runs[k].scores), np.bool_)
            inside[top] = True
            shared[k] = [np.count_nonzero(inside[other]) for other in tops]
        return shared

    def votes(self, threshold: Threshold, count: int) -> Votes:
        flagged = [run.flagged_count(threshold) for run in self.runs]
        listed = np.zeros(len(self.runs[0].scores), np.bool_)
        for run, its_count in zip(self.runs, flagged, strict=True):
            listed[run.ranking.order[: max(its_count, count)]] = True
        rows = np.flatnonzero(listed)
        ranks = np.column_stack([run.ranking.ranks[rows] for run in self.runs])
        flags = ranks <= np.array(flagged)
        order = np.lexsort((np.log(ranks).sum(axis=1), -flags.sum(axis=1)))
        return Votes(rows[order], ranks[order], flags[order], flagged)


def portable_threshold(result: Result) -> Threshold:
    """The result's threshold for any method. A score means nothing to another, so it is a count."""
    if result.settings.threshold.rule is Rule.ABOVE:
        return Threshold(Rule.TOP, result.cut.flagged_count)
    return result.settings.threshold


def under_one_name(progress: Progress) -> Progress:
    """Keeps the step's name, where a fit's own "Fitting" would hide whose turn it is."""
    return Progress(lambda step, done: progress(done))


def compare_methods(
    result: Result, methods: Sequence[str], progress: Progress = SILENT
) -> Comparison:
    """The result's own method keeps its settings, and the others take their defaults."""
    Norms.of(result.features, progress.part(0, 0))  # Shared, so it is in no method's time.
    runs, problems = [], {}
    for k, name in enumerate(methods):
        label = find_method(name).label
        step = under_one_name(progress.part(k / len(methods), (k + 1) / len(methods), label))
        parameters = result.settings.parameters if name == result.settings.method else {}
        try:
            runs.append(_run(result.cells, name, parameters, result.settings.seed, step))
        except IsoscopeError as error:
            problems[label] = str(error)
    return Comparison(tuple(runs), problems)


def _run(
    rows: Cells, method: str, parameters: Mapping[str, Value], seed: int, progress: Progress
) -> Run:
    # Loads the method's libraries, which would otherwise count against whichever ran first.
    with suppress(IsoscopeError):
        few = Features.of_numbers(np.random.default_rng(0).random((_WARM_UP_ROWS, 2)))
        fit_model(few, method, {}, seed, progress.part(0, 0))
    started = time.perf_counter()
    fitted, scores = fit_model(rows, method, parameters, seed, progress, explains=False)
    seconds = time.perf_counter() - started
    ranking = Ranking.of(scores)
    return Run(
        method, parameters, read_only(scores), ranking, fitted.automatic_cut, seconds, fitted.notes
    )
