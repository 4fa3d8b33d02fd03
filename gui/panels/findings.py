"""The findings, flagged and then noted. A click shows one's rows in the table."""

from functools import partial

from engine.core.wording import counted, show_amount
from engine.findings.listing import Finding
from gui.state.document import Change, Document
from gui.state.following import Panel
from gui.state.selection import RowFilter
from gui.widgets.bars import BarButton
from gui.widgets.controls import clear_layout, column, frame, label, scrolling, tooltip

_MOST_FINDINGS = 200
_MOST_IN_VIEW = 7  # A longer list scrolls, and ends on half a line to show it.


class FindingsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.bars: list[BarButton] = []
        self._filters: list[RowFilter] = []
        self._list = column(spacing=0)
        self._area = scrolling(self._list)
        self.setLayout(
            column(frame(kind="rule"), label("Findings", "heading"), self._area, spacing=4)
        )

    def refresh(self, changes: Change) -> None:
        if Change.SCORES in changes:
            result = self.document.result
            self._show(result.findings[:_MOST_FINDINGS] if result else ())
        self._mark_filter()

    def _show(self, findings: tuple[Finding, ...]) -> None:
        clear_layout(self._list)
        self.bars, self._filters = [], []
        amount = self.document.result.judgement.amount if self.document.result else None
        for place, finding in enumerate(findings):
            count, colour = len(finding.rows), "flagged" if finding.is_flagged else "accent"
            bar = BarButton(finding.title, 1, f"{count:,}", colour, partial(self._toggle, place))
            size = f"{'Flagged' if finding.is_flagged else 'Noted'}: {counted(count, 'row')}"
            if amount and finding.total:
                size += f", {show_amount(finding.total, amount.currency)} of {amount.name}"
            bar.setToolTip(tooltip(f"{finding.title}\n{size}\n{finding.check.help}"))
            self._list.addWidget(bar)
            self.bars.append(bar)
            self._filters.append(RowFilter(finding.title, finding.rows, True, follows_scores=True))
        line = self.bars[0].sizeHint().height() if self.bars else 0
        lines = len(self.bars) if len(self.bars) <= _MOST_IN_VIEW else _MOST_IN_VIEW - 0.5
        self._area.setFixedHeight(int(line * lines))

    def _toggle(self, place: int) -> None:
        chosen = self._filters[place]
        is_on = self.document.row_filter is not chosen
        self.document.set_row_filter(chosen if is_on else None)
        if is_on:
            self.document.select(chosen.rows[:1])
        self._mark_filter()

    def _mark_filter(self) -> None:
        for bar, row_filter in zip(self.bars, self._filters, strict=True):
            bar.setChecked(row_filter is self.document.row_filter)
