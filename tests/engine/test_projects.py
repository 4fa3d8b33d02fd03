import errno
import json
import os
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from engine import streaming
from engine.analysis.run import analyse, restore
from engine.analysis.settings import Settings
from engine.cli import run_command
from engine.core.errors import ReadError, WriteError
from engine.core.features import Role
from engine.core.thresholds import Rule, Threshold
from engine.detectors import METHOD_NAMES
from engine.export.rows import export_rows
from engine.project import file as project_file
from engine.project.file import Project, file_hash, load_project, save_project
from engine.reading.files import read_batches, read_table
from engine.review import Review, Verdict
from engine.samples import ledger


def short_ledger(seed=0):
    return {name: cells[:400] for name, cells in ledger(seed).items()}


@pytest.fixture
def saved(analysed, tmp_path):
    result = analysed(short_ledger())
    review = Review().marked(result.table, result.roles, np.array([311]), Verdict.CONFIRMED, "=why")
    path = tmp_path / "week.isoscope"
    save_project(Project.of(result, file_hash(result.table.path), review), path)
    return path


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members["project.json"])
    change(index, members)
    members["project.json"] = json.dumps(index)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


@pytest.mark.parametrize("roles", [{}, {"department": Role.GROUP}])
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_reloads_to_identical_scores(analysed, tmp_path, method, roles):
    result = analysed(short_ledger(), method=method, roles=roles, threshold=Threshold(Rule.TOP, 9))
    save_project(Project.of(result, "hash"), tmp_path / "a.isoscope")
    project = load_project(tmp_path / "a.isoscope")
    again = restore(read_table(Path(project.source)), project.settings, project.model)
    assert project.settings == result.settings
    np.testing.assert_array_equal(again.scores, result.scores)
    assert again.cut == result.cut and again.notes == result.notes
    assert again.reasons(again.flagged_rows) == result.reasons(result.flagged_rows)


def test_any_damage_is_refused_or_harmless(saved, rng):
    whole, expected = saved.read_bytes(), load_project(saved)
    refused = 0
    for place in rng.integers(0, len(whole), 25):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 85]) + whole[place + 1 :],
        ):
            saved.write_bytes(damaged)
            try:
                assert load_project(saved).review == expected.review
            except ReadError as error:
                assert saved.name in str(error)
                refused += 1
    assert refused >= 40


def test_a_newer_project_is_refused(saved):
    rewrite(saved, lambda index, _: index.update(version=2))
    with pytest.raises(ReadError, match="newer Isoscope"):
        load_project(saved)


def test_an_oversized_project_is_refused(saved, monkeypatch):
    monkeypatch.setattr(project_file, "MOST_BYTES", 1_000)
    with pytest.raises(ReadError, match="too large"):
        load_project(saved)


def test_a_project_builds_only_the_types_it_should_and_never_unpickles(saved, tmp_path):
    whole = saved.read_bytes()
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    for change in (
        lambda index, _: index["project"]["model"].update({"$type": "Popen"}),
        lambda index, _: index["project"]["settings"].update(seed="seven"),
        lambda _, members: members.update(
            {"arrays/0.npy": (tmp_path / "objects.npy").read_bytes()}
        ),
    ):
        saved.write_bytes(whole)
        rewrite(saved, change)
        with pytest.raises(ReadError, match="damaged"):
            load_project(saved)


def test_a_full_disk_leaves_the_old_file_whole(saved, monkeypatch):
    before, files = saved.read_bytes(), set(saved.parent.iterdir())

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(WriteError, match="No space"):
        save_project(load_project(saved), saved)
    assert saved.read_bytes() == before and set(saved.parent.iterdir()) == files


def test_a_killed_save_leaves_the_old_file_whole(saved):
    before = saved.read_bytes()
    script = (
        "import os, pathlib, sys\n"
        "from engine.core.progress import Progress\n"
        "from engine.project.file import load_project, save_project\n"
        "path = pathlib.Path(sys.argv[1])\n"
        "kill = Progress(lambda _, done: done > 0.5 and os._exit(9))\n"
        "save_project(load_project(path), path, kill)"
    )
    killed = subprocess.run([sys.executable, "-c", script, saved], cwd=Path(__file__).parents[2])
    assert killed.returncode == 9 and saved.read_bytes() == before


def test_a_project_finds_a_source_that_moved_with_it(saved, tmp_path):
    (tmp_path / "moved").mkdir()
    for name in saved.name, "table.csv":
        (tmp_path / name).rename(tmp_path / "moved" / name)
    moved = tmp_path / "moved" / saved.name
    assert load_project(moved).source_places(moved) == [(moved.parent / "table.csv").resolve()]


@pytest.mark.parametrize("all_rows", [False, True])
def test_streaming_in_batches_equals_scoring_at_once(saved, write_csv, monkeypatch, all_rows):
    later = {name: np.tile(cells, 20) for name, cells in ledger(1).items()}
    for name, cells in short_ledger().items():
        later[name][45_000] = cells[311]
    path, project = write_csv(later, "later.csv"), load_project(saved)
    monkeypatch.setattr("engine.reading.delimited.PIECE_BYTES", 2**20)
    batches = partial(read_batches, batch_cells=1)
    assert len(list(batches(path))) > 1
    monkeypatch.setattr(streaming, "read_batches", batches)
    monkeypatch.setattr(streaming, "_GATHERED_CELLS", 1_000)
    streamed, whole = path.with_name("streamed.csv"), path.with_name("whole.csv")
    options = ["--top", "300", *(["--all-rows"] if all_rows else [])]
    assert run_command(["score", str(saved), str(path), "-o", str(streamed), *options]) == 0

    table = read_table(path)
    result = analyse(table, Settings(threshold=Threshold(Rule.TOP, 300)), model=project.model)
    rows = np.arange(len(table)) if all_rows else result.flagged_rows
    export_rows(result, whole, rows, extra=project.review.on(table).export_columns())
    assert streamed.read_bytes() == whole.read_bytes()
    assert whole.read_bytes().count(b"confirmed,'=why") == 1


def test_new_files_match_by_name_and_pass_extra_columns(saved, write_csv, read_export, capsys):
    out, columns = saved.with_name("out.csv"), short_ledger(2)

    def score(columns):
        return run_command(
            ["score", str(saved), str(write_csv(columns, "b.csv")), "-o", str(out), "--all-rows"]
        )

    assert score(columns) == 0
    expected = [row["outlier_score"] for row in read_export(out)]
    assert score({"extra": range(400), **dict(reversed(columns.items()))}) == 0
    assert [row["outlier_score"] for row in read_export(out)] == expected
    assert read_export(out)[7]["extra"] == "7"
    assert score({name: cells[:1] for name, cells in columns.items()}) == 0
    assert [row["outlier_score"] for row in read_export(out)] == expected[:1]
    del columns["tax"]
    assert score(columns) == 1 and "tax" in capsys.readouterr().err


def test_scoring_never_replaces_the_projects_own_source(saved, write_csv):
    later, source = write_csv(short_ledger(2), "b.csv"), saved.with_name("table.csv")
    before = source.read_bytes()
    assert run_command(["score", str(saved), str(later), "-o", str(source)]) == 1
    assert source.read_bytes() == before


def test_detect_keeps_the_verdicts_of_a_project_that_it_saves_over(saved, write_csv, read_export):
    later = write_csv({name: cells[::-1] for name, cells in short_ledger().items()}, "later.csv")
    out = later.with_name("out.csv")
    command = ["detect", str(later), "-o", str(out), "--all-rows", "--save", str(saved)]
    assert run_command(command) == 0
    assert list(load_project(saved).review.marks) == [88]
    assert read_export(out)[88]["outlier_verdict"] == "confirmed"

    rewrite(saved, lambda index, _: index.update(version=99))
    newer = saved.read_bytes()
    assert run_command(command) == 1 and saved.read_bytes() == newer
