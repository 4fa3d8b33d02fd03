"""The checks that one table calls for, fitted and run as one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from engine.checks import CHECK_KEYS, find_check
from engine.core.arrays import Floats
from engine.core.parallel import map_row_blocks, map_threads
from engine.core.parts import part
from engine.core.progress import SILENT, Progress
from engine.core.thread_pools import one_native_thread
from engine.findings.allowances import Allowance, find_allowances
from engine.findings.cells import Cells
from engine.findings.check import Check, Choices, TableCheck
from engine.findings.hits import Hits
from engine.findings.survey import Survey, Surveys
from engine.norms.norms import Norms

Gathered = list[dict[str, np.ndarray]]  # For each check.

_MOST_BLOCK_WIDTH = 200


@part("checks")
@dataclass(frozen=True, eq=False)
class FittedChecks:
    checks: tuple[Check, ...] = ()
    allowances: tuple[Allowance, ...] = ()

    @classmethod
    def fit(cls, cells: Cells, norms: Norms, progress: Progress) -> tuple["FittedChecks", Hits]:
        """With their hits in the rows that they were fitted on."""
        kinds = list(map(find_check, CHECK_KEYS))
        with one_native_thread():
            fits = map_threads(lambda kind: kind.fit(cells, norms), kinds, progress.part(0, 0.4))
        strict = cls(tuple(check for check in fits if check))
        hits = strict._find(cells, norms, progress.part(0.4, 0.95))
        allowances = [
            allowance
            for number, check in enumerate(strict.checks)
            for allowance in find_allowances(check.key, hits.where(hits.checks == number), cells)
        ]
        fitted = replace(strict, allowances=tuple(allowances))
        return fitted, fitted._settled(hits, cells, norms)

    def find(self, cells: Cells, norms: Norms, progress: Progress = SILENT) -> Hits:
        """What can be told from each row alone."""
        return self._settled(self._find(cells, norms, progress), cells, norms)

    def _find(self, cells: Cells, norms: Norms, progress: Progress) -> Hits:
        def in_block(block: slice) -> Hits:
            some = cells.take(block)
            found = (check.find(some, norms).of_check(k) for k, check in enumerate(self.checks))
            return Hits.join(found).moved(block.start)

        with one_native_thread():  # The blocks already use every core.
            return Hits.join(map_row_blocks(in_block, len(cells), _block_width(cells), progress))

    def novel_rows(self, cells: Cells, norms: Norms) -> np.ndarray:
        hits = Hits.join(check.novelties(cells, norms) for check in self.checks)
        return hits.rows[hits.fail]

    def gather(
        self, cells: Cells, norms: Norms, choices: Choices, progress: Progress = SILENT
    ) -> list[Gathered]:
        """What the checks that compare rows need to keep of each block."""

        def in_block(block: slice) -> Gathered:
            some = cells.take(block)
            return [
                check.gather(some, norms, choices) if isinstance(check, TableCheck) else {}
                for check in self.checks
            ]

        return map_row_blocks(in_block, len(cells), _block_width(cells), progress)

    def compare(self, blocks: list[Gathered], scores: Floats) -> tuple[Hits, Surveys]:
        """What only the whole file shows. It empties the blocks as it goes."""
        hits, surveys = [], {}
        for number, check in enumerate(self.checks):
            if isinstance(check, TableCheck):
                names = list(blocks[0][number])
                gathered = {n: np.concatenate([b[number].pop(n) for b in blocks]) for n in names}
                found = check.compare(gathered, scores)
                if isinstance(found, Survey):
                    surveys[check.key], found = found, found.hits()
                hits.append(found.of_check(number))
        return Hits.join(hits), surveys

    def taught_by(self, surveys: Surveys) -> "FittedChecks":
        """With what the checks learnt from the whole of the fitted file."""
        learnt = {key: survey.learnt() for key, survey in surveys.items()}
        return replace(self, checks=tuple(learnt.get(c.key) or c for c in self.checks))

    def numbers_of(self, keys: Iterable[str]) -> list[int]:
        wanted = set(keys)
        return [number for number, check in enumerate(self.checks) if check.key in wanted]

    def _settled(self, hits: Hits, cells: Cells, norms: Norms) -> Hits:
        """A large net makes a large tax and total. That is one fact, and a part is its cause."""
        hits = self._allowed(hits, cells)
        of_size = np.isin(hits.checks, [k for k, c in enumerate(self.checks) if c.is_about_size])
        is_kept = np.ones(len(hits), bool)
        for equation in norms.equations:
            places = np.flatnonzero(
                of_size & is_kept & hits.fail & np.isin(hits.columns, equation.columns)
            )
            own = hits.where(places)
            is_total = own.columns == equation.target
            sizes = np.abs(cells.values[own.rows, own.columns])
            order = np.lexsort([-sizes, own.checks, is_total, ~own.are_flagged, own.rows])
            firsts = order[np.searchsorted(own.rows[order], own.rows)]
            is_kept[places] = own.columns == own.columns[firsts]
        return hits if is_kept.all() else hits.where(is_kept)

    def _allowed(self, hits: Hits, cells: Cells) -> Hits:
        levels = hits.levels.copy()
        for number, check in enumerate(self.checks):
            if own := [each for each in self.allowances if each.check == check.key]:
                places = np.flatnonzero((hits.checks == number) & hits.fail)
                some = hits.where(places)
                for allowance in own:
                    some = allowance.applied(some, cells)
                levels[places] = some.levels
        return replace(hits, levels=levels)


def _block_width(cells: Cells) -> int:
    """Checks go column by column, so a wide table's short blocks would multiply their calls."""
    return min(len(cells.fields), _MOST_BLOCK_WIDTH)
