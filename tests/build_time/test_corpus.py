"""Real traces that are not part of the repository. KERNKIT_CORPUS names their folder."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from support.programs import analyze, figures, names, write

CORPUS = Path(os.environ.get("KERNKIT_CORPUS", "")).resolve()
pytestmark = pytest.mark.skipif(
    "KERNKIT_CORPUS" not in os.environ, reason="KERNKIT_CORPUS is not set"
)


def test_totals_equal_those_of_the_corpus_readme():
    lines = (CORPUS / "README.md").read_text().splitlines()
    table = [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in lines
        if line.count("|") == 8
    ]
    titles, rows = table[0], table[2:]
    assert len(rows) >= 6
    for folder, *expected in rows:
        totals = analyze(CORPUS / "compile" / folder)["totals"]
        assert [totals[title] for title in titles[1:]] == [int(cell) for cell in expected], folder


def test_every_format_is_read_and_nearly_every_name_demangled():
    report = analyze(CORPUS / "compile")
    mangled = [name for name in names(report["functions"]) if re.match(r"_Z|\?", name)]
    assert (report["skipped"], len(mangled) < len(report["functions"]) / 100) == ([], True)


def test_the_table_of_nvcc_joins_its_traces():
    report = analyze(CORPUS / "compile/nvcc-cub")
    assert [(names(unit["archs"]), len(unit["traces"])) for unit in report["units"]] == [
        (["host", "sm_80", "sm_90"], count) for count in [1, 2, 2, 2]
    ]


@pytest.mark.parametrize(
    "trace",
    [
        "ck-softmax/softmax_blockwise.cpp.json",
        "nvcc-cub/scan.cu.o.json",
        "public/self-win-clang-cl-9.0rc2/Utils.json",
    ],
)
def test_a_shuffled_real_trace_gives_the_same_figures(trace):
    text = subprocess.run(
        ["zstd", "-dc", CORPUS / "compile" / f"{trace}.zst"], capture_output=True, check=True
    ).stdout
    expected = figures(analyze(write("a.json", text)))
    events = json.loads(text)["traceEvents"]
    random.Random(1).shuffle(events)
    assert (
        figures(analyze(write("a.json", json.dumps(events, indent=1, sort_keys=True)))) == expected
    )
