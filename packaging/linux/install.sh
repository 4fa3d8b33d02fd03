#!/bin/sh
# Adds this folder's Isoscope to your application menu and to ~/.local/bin. --remove undoes it.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/isoscope.desktop
icon=$data/icons/hicolor/256x256/apps/isoscope.png
file_type=$data/mime/packages/isoscope.xml
link=$HOME/.local/bin/isoscope

add() {
    mkdir -p "${entry%/*}" "${icon%/*}" "${file_type%/*}" "${link%/*}"
    cp "$here/isoscope.png" "$icon"
    cp "$here/isoscope.xml" "$file_type"
    # A desktop entry unescapes Exec twice: as a string, and then as a quoted argument.
    quoted=$(printf %s "$here" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    {
        grep -v '^Exec=' "$here/isoscope.desktop"
        printf 'Exec="%s/isoscope-window" %%f\n' "$quoted"
    } >"$entry"
    if [ -e "$link" ]; then
        [ "$(readlink "$link")" = "$here/isoscope" ] || echo "$link exists, and is left alone."
    else
        ln -sf "$here/isoscope" "$link"
    fi
    echo "Isoscope is in your application menu. It runs from $here, so keep that folder."
}

remove() {
    rm -f "$entry" "$icon" "$file_type"
    [ "$(readlink "$link")" != "$here/isoscope" ] || rm "$link"
    echo "Isoscope is out of your application menu. You can delete $here."
}

case ${1:-} in
"") add ;;
--remove) remove ;;
*) echo "Usage: $0 [--remove]" >&2 && exit 2 ;;
esac

# A desktop without these two tools has no such lists to refresh.
update-mime-database "$data/mime" 2>/dev/null || true
update-desktop-database "$data/applications" 2>/dev/null || true
