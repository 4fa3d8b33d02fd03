#!/usr/bin/env bash
# Builds the Windows installer on Debian 12, then installs, self-tests and uninstalls it under Wine.
#
#     bash packaging/windows/wine.sh                     the installer; pictures go to build/self-test
#     bash packaging/windows/wine.sh python ARGUMENTS    Windows' Python, as in `python -m pytest`
#
# It needs micromamba. Windows' Python and the Wine prefix are kept between runs.
set -euo pipefail
cd "$(dirname "$0")/../.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/isoscope-wine
python=$cache/python
export WINEPREFIX=$cache/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe='
system32=$WINEPREFIX/drive_c/windows/system32

require_tools() {
    local tool
    for tool in wine xvfb-run xauth makensis x86_64-w64-mingw32-gcc; do
        command -v "$tool" >/dev/null && continue
        echo "$tool is missing. To install: sudo apt install --no-install-recommends" \
            "wine wine64 xvfb xauth nsis gcc-mingw-w64-x86-64-win32 fonts-dejavu-core" >&2
        exit 1
    done
}

# Under Wine, Python starts only if its streams are pipes or a terminal.
windows() { timeout 3600 wine "$@" </dev/null 2>&1 | cat; }

windows_python() {
    WINEPATH="Z:$python;Z:$python/Library/bin" windows "$python/python.exe" "$@"
}

fetch_python() {
    if [[ ! -e $python/python.exe ]]; then
        # Newer Pythons call a function that Wine 8 lacks.
        micromamba create --quiet --yes --prefix "$python" --platform win-64 \
            --override-channels --channel conda-forge python=3.11 ucrt vc14_runtime
        rm -rf "${python:?}"/{bin,lib} # Made for a Linux host; Windows cannot tell lib from Lib.
    fi
    if [[ ! -e $cache/uv/bin/uv ]]; then
        python3 -m pip install --quiet --target "$cache/uv" uv
    fi
    # Unlike pip, uv reads each package's requirements as Windows would.
    "$cache/uv/bin/uv" pip install --quiet --target "$python/Lib/site-packages" \
        --python-platform windows --python-version 3.11 --only-binary :all: \
        --requirements pyproject.toml --extra bundle --extra test \
        --constraints packaging/constraints.txt
}

# Compiles the C on standard input into the prefix, in place of a part of Windows that Wine lacks.
stand_in() {
    rm -f "$system32/$1"
    x86_64-w64-mingw32-gcc -shared -x c - -o "$system32/$1" -ladvapi32
}

make_prefix() {
    [[ -e $WINEPREFIX/ready ]] && return
    windows wineboot --init
    windows winecfg -v win10
    # A crash must end the run, not wait in a dialog.
    windows reg add 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug' /f /v Debugger /d ''
    wineserver --wait

    # Qt links to these for old text codecs, which Isoscope never asks it for.
    grep -aoE 'ucnv_\w+|UCNV_\w+' "$python/Lib/site-packages/PySide6/Qt6Core.dll" | sort -u |
        xargs printf 'void %s(void) { __builtin_trap(); }\n' | stand_in icuuc.dll
    # Qt asks for the monitor's colour profile, and accepts that there is none.
    printf 'void *%s(void) { return 0; }\n' CloseColorProfile GetColorProfileFromHandle \
        OpenColorProfileW WcsCreateIccProfile | stand_in mscms.dll
    # Rust's source of random bytes, for python-calamine.
    stand_in bcryptprimitives.dll <<'C'
char SystemFunction036(void *bytes, unsigned long count);
int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
C
    # Wine's own C runtime lacks complex functions that numpy needs.
    cp --remove-destination "$python/ucrtbase.dll" "$system32"
    touch "$WINEPREFIX/ready"
}

require_tools
if [[ -z ${ISOSCOPE_WINE_SCREEN:-} ]]; then
    ISOSCOPE_WINE_SCREEN=1 exec xvfb-run --auto-servernum --server-args='-screen 0 1600x1000x24' \
        bash packaging/windows/wine.sh "$@"
fi
mkdir -p "$cache"
fetch_python
make_prefix
WINEDLLOVERRIDES+=';ucrtbase,mscms=n,b'
trap 'wineserver --kill || true' EXIT # This prefix's only, which is about to lose its screen.

if [[ ${1:-} == python ]]; then
    windows_python "${@:2}"
    exit
fi
windows_python packaging/bundle.py --only freeze
python3 packaging/bundle.py --only package --system windows # NSIS for Windows is 32-bit.
windows_python packaging/verify.py
echo "Built, installed, self-tested and uninstalled under Wine in $SECONDS s."
