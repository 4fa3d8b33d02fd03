"""Auto, the default method: an ensemble orders the rows, and checks decide which stand out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.arrays import Floats, Integers, sample_rows
from engine.core.features import Features
from engine.core.parallel import core_count, map_threads, row_blocks
from engine.core.progress import SILENT, Progress
from engine.core.thread_pools import one_native_thread
from engine.core.wording import counted
from engine.detectors.auto.company import Company
from engine.detectors.auto.ensemble import Ensemble, combine
from engine.detectors.base import Fit, Method, Model
from engine.norms.baseline import Baseline
from engine.norms.findings import NEAR_MISS
from engine.norms.rarity import fingerprints, repeated
from engine.reasons.phrases import ValueWords

CUT = 5.0
_BLOCK_CELLS = 650_000
_MOST_NOTES = 3


@dataclass(frozen=True, eq=False)
class AutoModel(Model):
    """Unlike other models, it takes the rows as they are and prepares them itself."""

    baseline: Baseline
    voters: Integers  # The columns that the ensemble sees.
    ensemble: Ensemble
    measures: Integers  # Those of them that are numbers or dates, and not mostly blank or zero.
    company: Company | None
    recurring: Integers  # Fingerprints of the measures that many rows have, and so are not alone.

    def score(self, rows: Features, progress: Progress = SILENT) -> Floats:
        most = min(_BLOCK_CELLS // len(rows.fields), max(-(-len(rows) // core_count()), 4_096))
        blocks = row_blocks(len(rows), min(max(most, 256), 65_536))
        with one_native_thread():  # The blocks already use every core.
            scores = map_threads(lambda block: self._score(rows.take(block)), blocks, progress)
        return np.concatenate([np.empty(0), *scores])

    def own_baseline(self) -> Baseline:
        return self.baseline

    def automatic_cut(self, scores: Floats) -> float:
        return CUT

    def opinions(self, rows: Features, prepared: Features) -> tuple[Floats, Floats]:
        """The members' (members, rows) votes, and how far apart each row is: above 1 stands out."""
        everyone = len(self.voters) == len(rows.fields)
        votes = self.ensemble.votes(prepared if everyone else prepared.select(list(self.voters)))
        vote, apartness = combine(votes), np.zeros(len(rows))
        high = np.flatnonzero(vote > self.ensemble.high_vote)
        if len(self.recurring):
            prints = fingerprints(rows.values[np.ix_(high, self.measures)])
            high = high[~np.isin(prints, self.recurring)]
        if self.company and len(high):
            standard = self._standard(rows.take(high), prepared.take(high))
            # A rare category or a seldom used column also makes a cluster, but not a broad one.
            is_broad = (np.abs(standard) > 2).sum(1) >= max(2, 0.1 * standard.shape[1])
            in_cluster = is_broad * vote[high] / self.ensemble.cluster_vote
            apartness[high] = np.maximum(self.company.strengths(standard), in_cluster.clip(0) ** 2)
        return votes, apartness

    def oddness(self, rows: Features) -> Floats:
        """What sets apart a row that is alone. What the checks find is added for every method."""
        prepared = self.baseline.prepare(rows)
        parts = np.zeros(rows.values.shape)
        apartness = self.opinions(rows, prepared)[1]
        alone = np.flatnonzero(apartness > NEAR_MISS)
        if self.company and len(alone):
            offsets = self.company.offsets(self._standard(rows.take(alone), prepared.take(alone)))
            offsets /= np.maximum(offsets.max(1, keepdims=True), 1e-9)
            parts[np.ix_(alone, self.measures)] = offsets * np.minimum(apartness[alone, None], 1)
        return parts

    def _score(self, rows: Features) -> Floats:
        prepared = self.baseline.prepare(rows)
        votes, apartness = self.opinions(rows, prepared)
        strengths = np.maximum(self.baseline.check(rows, prepared).strongest(len(rows)), apartness)
        # The vote alone never reaches the cut: some row has to come first in clean data too.
        vote = combine(votes) / 3 - 0.5
        share = 0.5 + 0.5 * vote / np.sqrt(1 + vote * vote)
        scores = CUT * share
        near = np.flatnonzero(strengths > NEAR_MISS)
        strength = strengths[near]
        closeness = np.minimum((strength - NEAR_MISS) / (1 - NEAR_MISS), 1)
        # A wide table is full of near misses, so one counts most where the members agree with it.
        lift = np.where(strength < 1, share[near] * closeness**2, 1)
        scores[near] += (CUT - scores[near]) * lift
        scores[near] += (2 + 3 * share[near]) * np.log1p(np.log(np.maximum(strength, 1)))
        return scores

    def _standard(self, rows: Features, prepared: Features) -> Floats:
        return _standard(self.baseline, self.measures, rows, prepared)


def _standard(baseline: Baseline, columns: Integers, rows: Features, prepared: Features) -> Floats:
    """Cells that are wrong by themselves are left to the checks that name them."""
    values = baseline.measurements(rows, prepared)[:, columns]
    return baseline.prepared_numbers.ordinary(values, columns)


def _fit(rows: Features, values: Mapping[str, Any], seed: int, progress: Progress) -> Fit:
    baseline = Baseline.of(rows, progress.part(0, 0.05))
    width = len(rows.fields)
    sample = rows.take(sample_rows(len(rows), max(min(2_000_000 // width, 8_192), 1_000), seed))
    prepared = baseline.prepare(sample)
    voters = np.setdiff1d(np.arange(width), baseline.totals)
    numbers = baseline.prepared_numbers
    measures = voters[2 * numbers.other_counts[voters] >= len(rows)]
    grains = (numbers.each.grain / numbers.each.spread)[measures]
    with one_native_thread():
        voting = prepared.select(list(voters))
        ensemble = Ensemble.fit(voting, len(rows), seed, progress.part(0.05, 0.2))
        progress(0.2)
        standard = _standard(baseline, measures, sample, prepared)
        company = Company.fit(standard, grains, np.random.default_rng(seed))
    recurring = repeated(fingerprints(sample.values[:, measures]))
    model = AutoModel(baseline, voters, ensemble, measures, company, recurring)
    return Fit(
        model, model.score(rows, progress.part(0.25, 1, "Scoring")), _minority_notes(baseline, rows)
    )


def _minority_notes(baseline: Baseline, rows: Features) -> tuple[str, ...]:
    """With no category to vouch for it, a minority could be a run of errors, so say so."""
    notes = []
    for minority in (each for each in baseline.minorities if each.category is None):
        cells = rows.values[minority.includes(rows.values), minority.column]
        field = rows.fields[minority.column]
        speller = ValueWords(field, cells.min(), cells.max(), 0)
        notes.append(
            f"{counted(len(cells), 'row')} with {field.name} from {speller.cell(cells.min())} to "
            f"{speller.cell(cells.max())} form a group of their own, and are not flagged for that."
        )
    return tuple(notes[:_MOST_NOTES])


METHOD = Method(
    name="auto",
    label="Auto",
    help="Checks each cell, each sum and each row as a whole, and flags only what stands out.",
    parameters=(),
    fit=_fit,
    takes_raw_rows=True,
)
