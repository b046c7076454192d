"""An Nsight export gives the same report however SQLite has stored its rows."""

import contextlib
import sqlite3

import pytest

from support import gpu
from support.gpu import advise, kernels, loop
from support.programs import kernkit

KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


def step(run, _):
    with run.range("step"):
        run.copy()
        run.launches(kernels(20))


def export(path, script=""):
    gpu.save_nsight(loop(step, 60), path=path)
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def as_sqlite_reads_it(path):
    """The pages of a UTF-16 database are never read directly."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        script = "\n".join(database.iterdump())
    with contextlib.closing(sqlite3.connect("utf16.sqlite")) as database:
        database.executescript("PRAGMA encoding = 'UTF-16';" + script)
    return report("utf16.sqlite")


def report(path):
    return advise(path)["devices"][0] | {"trace": None}


@pytest.mark.parametrize(
    "script",
    [
        "PRAGMA page_size = 512; VACUUM",
        "PRAGMA page_size = 65536; PRAGMA auto_vacuum = FULL; VACUUM",
        f"DELETE FROM {KERNELS} WHERE rowid % 97 = 0 OR rowid BETWEEN 200 AND 600",
        f"UPDATE {KERNELS} SET rowid = (rowid - 2000) << 40",
        f"UPDATE {KERNELS} SET start = start - 1000000, [end] = [end] - 1000000",
        f"UPDATE {KERNELS} SET start = start + (1 << 60), [end] = [end] + (1 << 60)",
        f"UPDATE {KERNELS} SET start = start + 0.5, streamId = '7' WHERE rowid > 900",
        f"ALTER TABLE {KERNELS} DROP gridX; ALTER TABLE {KERNELS} DROP deviceId;"
        f"ALTER TABLE {KERNELS} ADD deviceId DEFAULT 0; ALTER TABLE {KERNELS} ADD gridX DEFAULT 3;"
        f"UPDATE {KERNELS} SET gridX = 3 WHERE rowid > 900",
        f"ALTER TABLE {KERNELS} DROP streamId; ALTER TABLE {KERNELS} ADD streamId AS (7)",
        "UPDATE NVTX_EVENTS SET text = 'step ' || hex(zeroblob(5000))",
    ],
)
def test_rows_are_read_as_sqlite_reads_them(script):
    path = export("a.sqlite", script)
    assert report(path) == as_sqlite_reads_it(path)


@pytest.mark.slow
def test_a_sample_of_many_steps_gives_their_figures():
    rows = """
        CREATE TABLE StringIds AS SELECT 0 AS id, 'k' AS value;
        CREATE TABLE %s AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 8e5)
        SELECT i * 9000 AS start, i * 9000 + 2000 AS [end], 0 AS demangledName FROM n"""
    with contextlib.closing(sqlite3.connect("a.sqlite")) as database:
        database.executescript(rows % KERNELS)
    result = advise("a.sqlite")
    assert (result["step"]["idle_us"]["launch"], result["predicted_period_us"]["low"]) == (7, 2)


def test_a_damaged_page_is_reported():
    with open(export("a.sqlite"), "r+b") as file:
        file.seek(file.seek(0, 2) // 8192 * 4096)
        file.write(bytes(4096))
    assert "malformed" in kernkit("graph", "advise", "a.sqlite", status=2).stderr
