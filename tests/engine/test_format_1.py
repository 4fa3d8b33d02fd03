"""Projects as version 0.1.0 saved them. They must always open, so never write them again."""

import json
from pathlib import Path

import numpy as np
import pytest

from engine.analysis.run import restore
from engine.project.file import file_hash, load_project
from engine.reading.files import read_table

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_format_1_project_opens_whole(name):
    path = FOLDER / f"{name}.isoscope"
    project = load_project(path)
    source = project.source_places(path)[0]
    assert file_hash(source) == project.source_hash

    table = read_table(source, project.options)
    result = restore(table, project.settings, project.model)
    np.testing.assert_allclose(result.scores[::10], EXPECTED[name]["scores"], rtol=1e-5)
    assert sorted(result.flagged_rows) == EXPECTED[name]["flagged"]
    assert all(result.reasons(result.flagged_rows))
    marks = {row: (mark.verdict, mark.note) for row, mark in project.review.on(table).marks.items()}
    assert marks == {7: ("dismissed", ""), 100: ("confirmed", "Décimale")}
