"""How much work an exact result may take. Each limit is about a second."""

from engine.core.errors import AnalysisError

# Several columns: distinct rows, and ways to cut all the sets of rows that can share a node.
MOST_DISTINCT_ROWS = 256
MOST_CUTS = 5_000_000
# One column under a height limit: (values to the left + 1) x (values to the right + 1).
MOST_INTERVALS = 6_300_000


class OverBudget(AnalysisError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"An exact result is out of reach: {cause}. "
            "engine.exact.isolate_row gives a simulation with intervals."
        )
        self.cause = cause
