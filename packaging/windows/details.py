"""The Details tab of a program's properties. Explorer also takes "Open with" names from it."""

from PyInstaller.utils.win32 import versioninfo

from product import COPYRIGHT, NAME, PUBLISHER, VERSION, WINDOW
from windows.download import VERSION_NUMBERS

_ENGLISH, _UNICODE = 0x0409, 1200


def version_resource(program: str) -> versioninfo.VSVersionInfo:
    fields = {
        "CompanyName": PUBLISHER,
        "FileDescription": NAME if program == WINDOW else f"{NAME} command",
        "FileVersion": VERSION,
        "InternalName": program,
        "LegalCopyright": COPYRIGHT,
        "OriginalFilename": f"{program}.exe",
        "ProductName": NAME,
        "ProductVersion": VERSION,
    }
    strings = [versioninfo.StringStruct(name, value) for name, value in fields.items()]
    table = versioninfo.StringTable(f"{_ENGLISH:04X}{_UNICODE:04X}", strings)
    return versioninfo.VSVersionInfo(
        ffi=versioninfo.FixedFileInfo(filevers=VERSION_NUMBERS, prodvers=VERSION_NUMBERS),
        kids=[
            versioninfo.StringFileInfo([table]),
            versioninfo.VarFileInfo([versioninfo.VarStruct("Translation", [_ENGLISH, _UNICODE])]),
        ],
    )
