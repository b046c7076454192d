"""Which parts of src/ may include which. docs/dev/architecture.md states the rule."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePath

from support.programs import ROOT

SOURCE = ROOT / "src"
LIBC_ONLY = {"common/base", "common/compiler", "common/exec", "common/shim_api"}


def includes():
    """For each folder, the other folders whose headers it includes."""
    graph = defaultdict(set)
    for path in SOURCE.rglob("*"):
        if path.suffix in [".c", ".h", ".cpp"]:
            folder = str(path.parent.relative_to(SOURCE))
            for header in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.M):
                assert (SOURCE / header).exists(), f"{path}: {header} is not a path from src/"
                graph[folder] |= {str(PurePath(header).parent)} - {folder}
    return graph


def part_of(folder):
    return folder.split("/")[0]


def test_only_the_command_line_includes_another_part_than_common():
    edges = [(folder, other) for folder, others in includes().items() for other in others]
    crossing = {part_of(a) for a, b in edges if part_of(b) not in [part_of(a), "common"]}
    assert crossing == {"cli"}


def test_no_folder_is_in_a_cycle():
    order = list(graphlib.TopologicalSorter(includes()).static_order())
    assert order[-1] == "cli"


def test_the_shim_and_the_runtime_include_only_what_needs_only_libc():
    for folder, others in includes().items():
        if folder in LIBC_ONLY or folder.startswith(("shim", "preload", "graph_run/runtime")):
            shared = {other for other in others if part_of(other) == "common"}
            assert shared <= LIBC_ONLY, folder


def test_each_tag_names_one_type():
    places = defaultdict(list)
    for path in SOURCE.rglob("*.[ch]"):
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", path.read_text()):
            places[tag].append(str(path.relative_to(SOURCE)))
    assert places and {tag: paths for tag, paths in places.items() if len(paths) > 1} == {}
