"""Every command of the window, declared once with its text, shortcut and enabling rule."""

from functools import partial
from typing import TYPE_CHECKING

from gui.commands.command import Command, Key, Menu
from gui.commands.data import data_menu
from gui.commands.file import file_menu
from gui.commands.review import analysis_menu, finding_menu
from gui.commands.view import edit_menu, view_menu
from gui.dialogs.about import show_about, show_log_folder, show_tips

if TYPE_CHECKING:
    from gui.window import MainWindow


def menus(window: "MainWindow") -> dict[str, Menu]:
    return {
        "&File": file_menu(window),
        "&Edit": edit_menu(window),
        "&View": view_menu(window),
        "&Data": data_menu(window),
        "F&inding": finding_menu(window),
        "&Analysis": analysis_menu(window),
        "&Help": [
            Command("tips", "&Quick guide", partial(show_tips, window), shortcut=Key.HelpContents),
            Command("log", "Show the &log folder", show_log_folder),
            Command("about", "&About Isoscope", partial(show_about, window)),
        ],
    }
