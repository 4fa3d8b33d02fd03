name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch: # Builds the downloads without releasing them.

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # macos-15 is the oldest that GitHub offers, and so the oldest that the docs claim.
        os: [ubuntu-24.04, windows-2025, macos-15]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          python packaging/run.py --apt-packages | xargs sudo apt-get install -y libgtk-3-0 xvfb
      - run: python packaging/run.py --test
      - if: runner.os == 'Linux' && matrix.python == '3.11'
        run: python packaging/run.py --lint

  build:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15, macos-15-intel]
        include:
          # A Linux bundle needs a C library as new as its builder's, so that is an old system.
          - os: ubuntu-24.04
            container: ubuntu:22.04
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      SIGNS_WINDOWS: ${{ secrets.WINDOWS_SIGN_COMMAND != '' }}
      SIGNS_MACOS: ${{ secrets.MACOS_CERTIFICATE != '' }}
      NOTARISES: ${{ secrets.MACOS_CERTIFICATE != '' && secrets.APPLE_APP_PASSWORD != '' }}
    steps:
      - name: Prepare the container
        if: matrix.container
        run: |
          echo "DEBIAN_FRONTEND=noninteractive" >>"$GITHUB_ENV"
          # The runner's own cache of Pythons is built for its newer C library.
          echo "AGENT_TOOLSDIRECTORY=/opt/pythons" >>"$GITHUB_ENV"
          apt-get update
          DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            binutils ca-certificates git libexpat1 libsqlite3-0 xauth xvfb

      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(python -c 'import engine; print(engine.__version__, end="")')"

      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: python packaging/run.py --apt-packages | xargs apt-get install -y

      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress

      - name: Set up the Windows signing tool
        if: runner.os == 'Windows' && env.SIGNS_WINDOWS == 'true'
        shell: pwsh
        env:
          SETUP: ${{ secrets.WINDOWS_SIGN_SETUP }}
        run: |
          $tools = Get-Item "${env:ProgramFiles(x86)}\Windows Kits\10\bin\*\x64\signtool.exe"
          $tools[-1].DirectoryName >> $env:GITHUB_PATH
          if ($env:SETUP) { Invoke-Expression $env:SETUP }

      - name: Import the macOS certificate
        if: runner.os == 'macOS' && env.SIGNS_MACOS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          file=$RUNNER_TEMP/certificate.p12
          key=$(uuidgen)
          security create-keychain -p "$key" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$key" "$keychain"
          security list-keychains -d user -s "$keychain"
          base64 --decode <<<"$CERTIFICATE" >"$file"
          security import "$file" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          rm "$file"
          security set-key-partition-list -S apple-tool:,apple: -k "$key" "$keychain" >/dev/null
          identity=$(security find-identity -v -p codesigning "$keychain" | awk '/Developer ID Application/ {print $2; exit}')
          test -n "$identity"
          echo "ISOSCOPE_SIGNING_IDENTITY=$identity" >>"$GITHUB_ENV"

      - name: Store the notary's credentials
        if: runner.os == 'macOS' && env.NOTARISES == 'true'
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          xcrun notarytool store-credentials isoscope --keychain "$keychain" \
            --apple-id "$APPLE_ID" --team-id "$TEAM" --password "$PASSWORD"
          echo "ISOSCOPE_NOTARY_KEYCHAIN=$keychain" >>"$GITHUB_ENV"

      - name: Build
        env:
          ISOSCOPE_SIGN_COMMAND: ${{ runner.os == 'Windows' && secrets.WINDOWS_SIGN_COMMAND || '' }}
        run: python packaging/run.py --build

      - name: Install, self-test and uninstall
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a -s "-screen 0 1600x1000x24"' || '' }} python packaging/verify.py

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pictures-${{ matrix.os }}
          path: build/self-test
      - uses: actions/upload-artifact@v7
        with:
          name: download-${{ matrix.os }}
          path: dist/Isoscope-*
          compression-level: 0
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: download-*
          merge-multiple: true
      - name: Attach the downloads to the tag's release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum Isoscope-* >SHA256SUMS.txt
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --generate-notes
          gh release upload "$GITHUB_REF_NAME" --clobber Isoscope-* SHA256SUMS.txt
