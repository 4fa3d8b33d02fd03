"""How well the scores and the cut agree with known labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analysis.result import Result
from engine.core.arrays import Floats, Integers
from engine.core.errors import SettingsError
from engine.core.wording import counted
from engine.evaluation.labels import Labels, labels_of


@dataclass(frozen=True)
class Confusion:
    """Counts of labelled rows. A measure that would divide by zero is None."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def accuracy(self) -> float | None:
        right = self.true_positives + self.true_negatives
        return _share(right, self.false_positives + self.false_negatives)

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.false_positives)

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.false_negatives)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.true_positives, self.false_positives + self.false_negatives)


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None


@dataclass(frozen=True, eq=False)
class Curves:
    """Every possible cut. Point k flags the k highest distinct scores, so point 0 flags nothing."""

    scores: Floats  # (points - 1,) the labelled rows' distinct scores, descending
    true_positives: Integers  # (points,)
    false_positives: Integers  # (points,)

    @classmethod
    def of(cls, scores: Floats, order: Integers, labels: Labels) -> "Curves":
        """`order` lists the rows from the highest score to the lowest."""
        order = order[labels.is_labelled[order]]
        descending = scores[order]
        ends = np.flatnonzero(np.append(descending[1:] != descending[:-1], True))
        found = np.cumsum(labels.is_outlier[order])[ends]
        return cls(descending[ends], np.append(0, found), np.append(0, ends + 1 - found))

    @property
    def outlier_count(self) -> int:
        return int(self.true_positives[-1])

    @property
    def normal_count(self) -> int:
        return int(self.false_positives[-1])

    @property
    def has_both_kinds(self) -> bool:
        return self.outlier_count > 0 and self.normal_count > 0

    @cached_property
    def recalls(self) -> Floats:
        return self.true_positives / max(self.outlier_count, 1)

    @cached_property
    def false_positive_rates(self) -> Floats:
        return self.false_positives / max(self.normal_count, 1)

    @cached_property
    def precisions(self) -> Floats:
        """Point 0 has none, and repeats that of point 1."""
        known = self.true_positives[1:] / (self.true_positives + self.false_positives)[1:]
        return np.append(known[0], known)

    @cached_property
    def roc_auc(self) -> float | None:
        area = np.trapezoid(self.recalls, self.false_positive_rates)
        return float(area) if self.has_both_kinds else None

    @cached_property
    def average_precision(self) -> float | None:
        area = (np.diff(self.recalls) * self.precisions[1:]).sum()
        return float(area) if self.has_both_kinds else None

    @cached_property
    def trapezoid_area(self) -> float | None:
        """Under the precision-recall curve as MATLAB's example takes it: without point 0."""
        area = np.trapezoid(self.precisions[1:], self.recalls[1:])
        return float(area) if self.has_both_kinds else None

    @cached_property
    def _negated_scores(self) -> Floats:
        return -self.scores

    def point_of(self, cut: float) -> int:
        return int(np.searchsorted(self._negated_scores, -cut, "left"))

    def confusion(self, point: int) -> Confusion:
        found, false_alarms = int(self.true_positives[point]), int(self.false_positives[point])
        missed, passed = self.outlier_count - found, self.normal_count - false_alarms
        return Confusion(found, false_alarms, missed, passed)


@dataclass(frozen=True, eq=False)
class Evaluation:
    labels: Labels
    curves: Curves
    cut: float

    def at(self, cut: float) -> "Evaluation":
        """The same for another cut, at the cost of a binary search."""
        return replace(self, cut=cut)

    @property
    def confusion(self) -> Confusion:
        return self.curves.confusion(self.curves.point_of(self.cut))

    @property
    def counts(self) -> str:
        outliers, normal = self.curves.outlier_count, self.curves.normal_count
        text = f"{counted(outliers, 'outlier')} and {counted(normal, 'normal row')}"
        left_out = len(self.labels.is_labelled) - outliers - normal
        return f"{text}; {counted(left_out, 'unlabelled row')} left out" if left_out else text

    @property
    def summary(self) -> str:
        return f"{self.labels.column} = {self.labels.outlier_value} means outlier: {self.counts}"

    @property
    def measures(self) -> dict[str, float | None]:
        """By name: first those of the cut, then those of the whole ranking."""
        confusion = self.confusion
        return {
            "Accuracy": confusion.accuracy,
            "Precision": confusion.precision,
            "Recall": confusion.recall,
            "F1": confusion.f1,
            "ROC-AUC": self.curves.roc_auc,
            "Average precision": self.curves.average_precision,
            "Trapezoid PR area": self.curves.trapezoid_area,
        }

    def lines(self) -> list[str]:
        counts = self.confusion
        return [
            f"Labels: {self.summary}.",
            f"  {'':<18}{'flagged':>12}{'not flagged':>13}",
            f"  {'Outliers':<18}{counts.true_positives:>12,}{counts.false_negatives:>13,}",
            f"  {'Normal rows':<18}{counts.false_positives:>12,}{counts.true_negatives:>13,}",
            *(f"  {name:<18}{show_measure(value):>12}" for name, value in self.measures.items()),
        ]


def show_measure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def evaluate(result: Result) -> Evaluation | None:
    """None without a Label column. A `SettingsError` asks which label means outlier."""
    labels = labels_of(result)
    if labels is None:
        return None
    if labels.problem:
        raise SettingsError(labels.problem)
    curves = Curves.of(result.scores, result.ranking.order, labels)
    return Evaluation(labels, curves, result.cut.score)
