"""Every command of the window, declared once with its text, shortcut and enabling rule."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QLineEdit

from engine.review import Verdict
from engine.review.shortlist import Shortlist
from engine.table.places import Origin
from gui.command import Command, Key, Menu
from gui.data_commands import data_menu, finding_fixes
from gui.dialogs.about import show_about, show_log_folder, show_tips
from gui.state import finding_edits
from gui.state.document import Document
from gui.views import VIEWS

if TYPE_CHECKING:
    from gui.window import MainWindow

Edit = Callable[[Document], object]


def menus(window: "MainWindow") -> dict[str, Menu]:
    return {
        "&File": _file_menu(window),
        "&Edit": _edit_menu(window),
        "&View": _view_menu(window),
        "&Data": data_menu(window),
        "F&inding": _finding_menu(window),
        "&Analysis": _analysis_menu(window),
        "&Help": [
            Command("tips", "&Quick guide", partial(show_tips, window), shortcut=Key.HelpContents),
            Command("log", "Show the &log folder", show_log_folder),
            Command("about", "&About Isoscope", partial(show_about, window)),
        ],
    }


def _type_in(window: "MainWindow", field: QLineEdit) -> None:
    """A hidden field takes no keys, and the letters typed would give verdicts."""
    if window.commands["enlarge"].isChecked():
        window.commands["enlarge"].trigger()
    field.setFocus()


def _file_menu(window: "MainWindow") -> Menu:
    document, opener, export = window.document, window.opener, window.exporter.ask_to_export

    def has_table() -> bool:
        return document.table is not None

    def sources() -> tuple[Origin, ...]:
        return () if document.table is None else document.table.places.sources

    return [
        Command("open", "&Open…", opener.ask_to_open, shortcut=Key.Open),
        Command("open_folder", "Open a &folder…", opener.ask_for_folder),
        "Open &recent",
        "Open a sa&mple",
        Command(
            "import_options", "&Import options…", opener.ask_import_options, has_table, "Ctrl+I"
        ),
        None,
        Command("add_files", "Add files to t&his table…", opener.ask_to_add, has_table),
        Command(
            "choose_sheets",
            "Choose the workboo&k's sheets…",
            opener.ask_for_sheets,
            lambda: any(len(source.sheets) > 1 for source in sources()),
        ),
        Command(
            "choose_files", "Take files o&ut…", opener.ask_for_files, lambda: len(sources()) > 1
        ),
        Command(
            "match_columns",
            "Match re&named columns…",
            opener.ask_to_match,
            lambda: len({frozenset(source.names.values()) for source in sources()}) > 1,
        ),
        None,
        Command("save", "&Save project", window.saver.save, lambda: document.result, Key.Save),
        Command(
            "save_as",
            "Save project &as…",
            window.saver.save_as,
            lambda: document.result,
            "Ctrl+Shift+S",
        ),
        None,
        Command(
            "export_flagged",
            "&Export flagged rows…",
            partial(export, "flagged", lambda r: Shortlist(r.ranking, r.cut, document.review)),
            lambda: document.shortlist,
            "Ctrl+E",
        ),
        Command(
            "export_all",
            "Export a&ll rows with their scores…",
            partial(export, "scored", lambda result: np.arange(len(result.scores))),
            lambda: document.result,
            "Ctrl+Shift+E",
        ),
        Command(
            "export_shown",
            "Export the rows shown in the &table…",
            partial(export, "shown", lambda _: window.workspace.rows.shown_rows),
            lambda: document.result,
        ),
        Command(
            "export_selected",
            "Export selecte&d rows…",
            partial(
                export, "selected", lambda result: result.ranking.by_rank(document.selection.rows)
            ),
            lambda: document.result and len(document.selection),
        ),
        Command(
            "export_cleaned",
            "Export cleaned file…",
            window.exporter.ask_to_clean,
            lambda: document.recipe.fixes or document.recipe.missing,
        ),
        Command(
            "conclusion",
            "&Write your conclusion…",
            window.exporter.ask_for_conclusion,
            lambda: document.result,
        ),
        Command(
            "report",
            "Save a re&port…",
            window.exporter.ask_to_report,
            lambda: document.result,
            "Ctrl+R",
        ),
        None,
        Command("close", "&Close", opener.close, has_table, "Ctrl+W"),
        Command("quit", "&Quit", window.close, shortcut="Ctrl+Q"),
    ]


def _edit_menu(window: "MainWindow") -> Menu:
    document = window.document

    def select_flagged() -> None:
        if document.result:
            document.select(document.result.flagged_rows)

    return [
        Command("undo", "&Undo", document.undo, lambda: document.history.can_undo, Key.Undo),
        Command("redo", "&Redo", document.redo, lambda: document.history.can_redo, Key.Redo),
        None,
        Command(
            "copy",
            "&Copy selected rows",
            lambda: window.workspace.rows.copy_selection(),
            lambda: len(document.selection),
            Key.Copy,
        ),
        Command(
            "find",
            "&Find",
            lambda: _type_in(window, window.workspace.rows.search),
            lambda: document.result,
            Key.Find,
        ),
        None,
        Command(
            "select_all",
            "Select &all rows in the table",
            lambda: window.workspace.rows.view.selectAll(),
            lambda: document.result,
            Key.SelectAll,
        ),
        Command("select_flagged", "Select f&lagged rows", select_flagged, lambda: document.result),
        Command(
            "select_none",
            "Select &none",
            lambda: document.select([]),
            lambda: len(document.selection),
            "Ctrl+Shift+A",
        ),
    ]


def _view_menu(window: "MainWindow") -> Menu:
    document = window.document

    def has_result() -> object:
        return document.result

    def show_view(name: str) -> None:
        window.workspace.tabs.show_view(name)

    def reset_views() -> None:
        for picture in window.workspace.tabs.pictures():
            picture.reset_view()

    return [
        *(
            Command(f"view_{name}", title, partial(show_view, name), has_result, f"Ctrl+{k + 1}")
            for k, (name, (title, _)) in enumerate(VIEWS.items())
        ),
        None,
        Command(
            "lasso",
            "Drag draws a &lasso",
            lambda is_on: setattr(document, "is_lasso_on", is_on),
            has_result,
            "Ctrl+L",
            "lasso",
            is_checkable=True,
        ),
        Command(
            "enlarge",
            "&Enlarge the picture",
            lambda is_on: window.workspace.enlarge_view(is_on),
            lambda: document.table is not None,
            "Ctrl+Shift+F",
            "expand",
            is_checkable=True,
        ),
        Command("reset_view", "&Reset the zoom", reset_views, has_result, "Ctrl+0"),
        Command(
            "save_picture",
            "&Save picture…",
            lambda: window.workspace.tabs.with_picture(lambda picture: picture.ask_to_save()),
            has_result,
            icon="picture",
        ),
        Command(
            "copy_picture",
            "&Copy picture",
            lambda: window.workspace.tabs.with_picture(lambda picture: picture.copy()),
            has_result,
            "Ctrl+Shift+C",
        ),
        None,
        "&Theme",
    ]


def _finding_menu(window: "MainWindow") -> Menu:
    document = window.document

    def judging(name: str, text: str, verdict: Verdict, key: str) -> Command:
        judge = partial(finding_edits.judge_finding, document, verdict)
        return Command(f"{name}_finding", text, judge, lambda: document.finding, f"Shift+{key}")

    def editing(name: str, text: str, edit: Edit, can: Edit) -> Command:
        key = name[0].upper()
        return Command(
            f"{name}_finding", text, partial(edit, document), partial(can, document), key
        )

    def stepping(name: str, text: str, step: int, key: str) -> Command:
        move = partial(finding_edits.step_finding, document, step)
        return Command(f"{name}_finding", text, move, lambda: document.agenda, key)

    return [
        stepping("next", "&Next finding", 1, "J"),
        stepping("previous", "&Previous finding", -1, "K"),
        Command(
            "all_rows",
            "Show &all rows",
            partial(document.choose, None),
            lambda: document.result,
            "A",
        ),
        None,
        judging("confirm", "Its rows are p&roblems", Verdict.CONFIRMED, "C"),
        judging("dismiss", "Its rows are f&ine", Verdict.DISMISSED, "D"),
        judging("unreview", "Clear its &verdicts", Verdict.NONE, "U"),
        None,
        editing(
            "flag", "&Flag it, or take that back", finding_edits.toggle_flag, finding_edits.can_flag
        ),
        editing("mute", "&Mute it", finding_edits.mute, finding_edits.can_mute),
        *finding_fixes(window),
    ]


def _analysis_menu(window: "MainWindow") -> Menu:
    document, opener = window.document, window.opener

    def has_selection() -> object:
        return document.result and len(document.selection)

    def judge(verdict: Verdict) -> None:
        window.workspace.review.judge(verdict)

    def add_note() -> None:
        window.workspace.review.go_back_for_note()
        _type_in(window, window.workspace.review.note)

    return [
        Command(
            "confirm",
            "Problem: so&mething is wrong",
            partial(judge, Verdict.CONFIRMED),
            has_selection,
            "C",
        ),
        Command(
            "dismiss",
            "Fine: nothing &is wrong",
            partial(judge, Verdict.DISMISSED),
            has_selection,
            "D",
        ),
        Command("unreview", "Clear the &verdict", partial(judge, Verdict.NONE), has_selection, "U"),
        Command(
            "note",
            "Add a &note",
            add_note,
            has_selection,
            "N",
        ),
        Command(
            "review_next",
            "&Go to the likeliest problem",
            lambda: window.workspace.rows.queue.go_to_best(),
            lambda: document.result,
            "G",
        ),
        None,
        Command("score", "&Score another file…", opener.ask_to_score, lambda: document.result),
        Command(
            "refit",
            "&Run these settings on another file…",
            opener.ask_to_refit,
            lambda: document.result,
        ),
        None,
        Command(
            "cancel",
            "Cancel the running &work",
            document.jobs.cancel_shown,
            lambda: document.jobs.shown,
            "Esc",
        ),
    ]
