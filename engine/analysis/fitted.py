"""A fitted method, with all that it needs to score and explain any rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Integers
from engine.core.features import Features, Field
from engine.core.parallel import row_blocks
from engine.core.parameters import Value, resolve
from engine.core.progress import SILENT, Progress
from engine.core.thread_pools import one_native_thread
from engine.core.thresholds import robust_fence
from engine.core.wording import counted, listed
from engine.detectors import find_method
from engine.detectors.base import Model
from engine.norms.baseline import Baseline
from engine.reasons.evidence import Evidence
from engine.reasons.explanation import NOTHING, Explanation

_HIGH_SHARE = 0.05  # So many of the fitted rows get a reason even if they are not flagged.
_EXPLAINED_CELLS = 100_000
_EXPLAINED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Around the method's own model it adds peer groups, novelty and reasons."""

    fields: tuple[Field, ...]
    group_field: Field | None
    model: Model
    automatic_cut: float
    notes: tuple[str, ...]
    added_baseline: Baseline | None  # Unless the model has its own.
    weight_columns: tuple[int, ...]
    high_score: float
    novelty_score: float  # Above every fitted score and the automatic cut.

    @property
    def baseline(self) -> Baseline:
        baseline = self.added_baseline or self.model.own_baseline()
        assert baseline is not None
        return baseline

    def model_rows(self, rows: Features) -> Features:
        """The rows as `model` takes them. With peer groups these are not in the file's units."""
        return _prepared(self.added_baseline, rows, self.weight_columns)

    def score(self, rows: Features, progress: Progress = SILENT) -> Floats:
        prepared = self.model_rows(rows)
        scores = self.model.score(prepared, progress)
        if self.added_baseline and len(novel := self.added_baseline.novelties(rows, prepared).rows):
            scores = scores.copy()
            scores[novel] = np.maximum(scores[novel], self.novelty_score)
        return scores

    def explain(
        self, rows: Features, scores: Floats | None = None, cut: float | None = None
    ) -> Explanation:
        """For a screenful of rows. Pass their scores if known, and the cut if it was moved."""
        scores = self.score(rows) if scores is None else scores
        cut = self.automatic_cut if cut is None else cut
        with one_native_thread():
            prepared = self.model_rows(rows)
            own, alone = self.model.contributions(prepared), self.model.oddness(prepared)
        evidence = Evidence.of(self.baseline, rows)
        is_high = scores > min(cut, self.high_score)
        is_high |= self.baseline.prepared_numbers.are_striking(evidence.prepared.values)
        return Explanation(evidence, own, alone, is_high, scores > cut)

    def reasons(
        self,
        rows: Features,
        progress: Progress = SILENT,
        scores: Floats | None = None,
        cut: float | None = None,
    ) -> list[str]:
        """One short sentence for each row."""
        sentences = [NOTHING] * len(rows)
        for places, part in self._explanations(rows, progress, scores, cut):
            for place, sentence in zip(places.tolist(), part.sentences, strict=True):
                sentences[place] = sentence
        return sentences

    def leading_columns(
        self,
        rows: Features,
        progress: Progress = SILENT,
        scores: Floats | None = None,
        cut: float | None = None,
    ) -> Integers:
        """The field that each row's reason names first, or -1 if nothing stands out."""
        columns = np.full(len(rows), -1)
        for places, part in self._explanations(rows, progress, scores, cut):
            columns[places] = part.leading_columns
        return columns

    def notes_on(self, rows: Features) -> tuple[str, ...]:
        """What the user should know about how another file's rows were judged."""
        notes = self.baseline.peers.notes_on(rows) if self.baseline.peers else []
        for levels in self.baseline.levels:
            field, codes = rows.fields[levels.column], rows.values[:, levels.column]
            unseen = codes[codes >= levels.level_count]
            if len(unseen):
                names = listed([repr(field.levels[int(code)]) for code in np.unique(unseen)])
                notes.append(
                    f"{field.name} is new to the model in {counted(len(unseen), 'row')}: {names}."
                )
        for norm in self.baseline.dates:
            if later := int(norm.has_moved_on(rows.values).sum()):
                notes.append(
                    f"{rows.fields[norm.column].name} is later than the fitted dates in "
                    f"{counted(later, 'row')}, which is not held against them."
                )
        return tuple(notes)

    def _explanations(
        self, rows: Features, progress: Progress, scores: Floats | None, cut: float | None
    ) -> Iterator[tuple[Integers, Explanation]]:
        """Of the rows about which there is something to say, a few at a time."""
        if scores is None:
            scores, progress = self.score(rows, progress.part(0, 0.3)), progress.part(0.3, 1)
        high = min(self.automatic_cut if cut is None else cut, self.high_score)
        size = min(max(_EXPLAINED_CELLS // len(rows.fields), 64), _EXPLAINED_ROWS)
        for block in row_blocks(len(rows), 10 * size):
            some = rows.take(block)
            prepared = self.baseline.prepare(some)
            is_odd = self.baseline.check(some, prepared).strongest(len(some)) > 1
            is_odd |= self.baseline.prepared_numbers.are_striking(prepared.values)
            telling = block.start + np.flatnonzero((scores[block] > high) | is_odd)
            progress(block.start / len(rows))
            for places in (telling[part] for part in row_blocks(len(telling), size)):
                progress(places[0] / len(rows))
                yield places, self.explain(rows.take(places), scores[places], cut)


def fit_model(
    rows: Features,
    method_name: str,
    parameters: Mapping[str, Value] | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> tuple[FittedModel, Floats]:
    """The fitted model, and the scores of the rows that it was fitted on."""
    method = find_method(method_name)
    values = resolve(method.parameters, parameters or {})
    baseline = Baseline.of(rows, progress.part(0, 0.1, "Describing the columns"))
    added = None if method.takes_raw_rows else baseline
    named = [values[parameter] for parameter in method.weight_parameters]
    weights = tuple(k for k, name in enumerate(rows.names) if name in named)
    prepared = _prepared(added, rows, weights)
    fit = method.fit(prepared, values, seed, progress.part(0.1, 0.9, "Fitting"))
    scores = fit.scores
    if scores is None:
        scores = fit.model.score(prepared, progress.part(0.9, 1, "Scoring"))
    cut = fit.model.automatic_cut(scores)
    cut = robust_fence(scores) if cut is None else cut

    some = scores[:: max(len(scores) // 50_000, 1)]
    middle, high = np.quantile(some, [0.5, 1 - _HIGH_SHARE], method="lower")
    top = max(float(scores.max()), cut)
    novelty = top + 0.05 * ((top - middle) or abs(top) or 1)
    notes = (*fit.notes, *(baseline.peers.notes_on(rows) if baseline.peers else ()))
    fitted = FittedModel(
        fields=rows.fields,
        group_field=rows.group_field,
        model=fit.model,
        automatic_cut=cut,
        notes=notes,
        added_baseline=added,
        weight_columns=weights,
        high_score=float(high),
        novelty_score=float(min(novelty, np.finfo(float).max)),
    )
    return fitted, scores


def _prepared(baseline: Baseline | None, rows: Features, weights: tuple[int, ...]) -> Features:
    if baseline is None:
        return rows
    prepared = baseline.prepare(rows)
    for column in weights if baseline.peers else ():
        prepared.values[:, column] = rows.values[:, column]
    return prepared
