"""The HIP and CUDA programs of tests/graph_run/programs. Each is compiled once for all workers."""

import fcntl
import json
import os
import re
from pathlib import Path

import pytest

from support.programs import BUILD, ROOT, SCHEMAS, kernkit, need

SOURCES = ROOT / "tests/graph_run/programs"
IS_SANITIZED = not re.search(
    "^KERNKIT_SANITIZE:STRING=$", (BUILD / "CMakeCache.txt").read_text(), re.M
)

# Flags for `graph cc` that pick another HIP, such as "--compiler clang++-19 --rocm-path=/opt/rocm".
OTHER_HIP = os.environ.get("KERNKIT_TEST_HIP", "").split()

# The programs keep their handles until they end, as most do, and leave the workers running.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "atexit_sleep_ms=0"}

# For tests that compile slowly and gain nothing from a sanitizer.
plain_only = pytest.mark.skipif(IS_SANITIZED, reason="it runs without sanitizers")


def shared_folder(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if base.name.startswith("popen-") else base


def source_of(name):
    [source] = SOURCES.glob(f"{name}.*")
    return source


def compiled(tmp_path_factory, name, *flags):
    need("hipcc")
    folder = shared_folder(tmp_path_factory)
    program = folder / "".join([name, *flags])
    with open(f"{program}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            source = source_of(name)
            cache = {"XDG_CACHE_HOME": str(folder / "cache")}
            argv = ["-std=c++17", "-O0", *OTHER_HIP, *flags, source, "-o", program]
            kernkit("graph", "cc", *argv, env=cache)
    return program


def cases(name):
    return re.findall(r"^CASE\((\w+)\)", source_of(name).read_text(), re.M)


def marked_lines(name):
    """The number of each line that ends with a comment such as `// @store`."""
    lines = source_of(name).read_text().splitlines()
    return {
        line.split("// @")[1]: number
        for number, line in enumerate(lines, 1)
        if "; // @" in re.sub(" +", " ", line)
    }


def graph_run(*argv, arguments=(), env=None, **options):
    """The process's result, and the report, which is validated against its schema."""
    tail = ["--", *arguments] if arguments else []
    env = ENVIRONMENT | (env or {})
    result = kernkit("graph", "run", "--report", "report.json", *argv, *tail, env=env, **options)
    report = json.loads(Path("report.json").read_text())
    SCHEMAS["graph-run"].validate(report)
    return result, report


def run_correct(program, *arguments, flags=(), **options):
    """The lines that a case prints. It must reach its end, with no finding."""
    result, report = graph_run(*flags, program, arguments=arguments, **options)
    *lines, last = result.stdout.splitlines()
    assert last == "done" and report["findings"] == []
    return lines
