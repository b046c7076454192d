"""Runs the real programs, and writes small traces by hand."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNKIT_BUILD", ROOT / "build"))
KERNKIT = str(BUILD / "kernkit")
SHIM = str(BUILD / "kernkit-shim")
CLOCK_US = itertools.count(10**15)
PRELOAD = str(BUILD / "libkernkit-preload.so")
SCHEMAS = {
    path.stem: jsonschema.Draft202012Validator(json.loads(path.read_text()))
    for path in (ROOT / "docs/schemas").glob("*.json")
}


def run(*command, status=0, env=None, inherit=True, **options):
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        env=(os.environ if inherit else {}) | (env or {}),
        **options,
    )
    assert "Sanitizer" not in result.stderr and "runtime error:" not in result.stderr, result.stderr
    assert status is None or result.returncode == status, result.stderr
    return result


def kernkit(*arguments, **options):
    return run(KERNKIT, *arguments, **options)


def validated(address, text):
    """The one document in `text`, which must fit a schema such as workspace.json#/$defs/build."""
    name, _, part = address.partition("#")
    validator, document = SCHEMAS[Path(name).stem], json.loads(text)
    if part:
        validator = validator.evolve(schema={**validator.schema, "$ref": f"#{part}"})
    validator.validate(document)
    return document


def checked(text):
    """A JSON report, held to the schema and to the sums that every report promises."""
    report = json.loads(text)
    SCHEMAS["analyze"].validate(
        {key: value[:8] if isinstance(value, list) else value for key, value in report.items()}
    )
    totals = report["totals"]
    for parts in ["phases", "archs", "units"]:
        assert sum(part["total_us"] for part in report[parts]) == totals["compile_us"], parts
    assert sum(family["self_us"] for family in report["families"]) == totals["instantiation_us"]
    return report


def analyze(*arguments, **options):
    return checked(
        kernkit("analyze", "--format", "json", "--top", "0", *arguments, **options).stdout
    )


def profile(*arguments, **options):
    return checked(
        kernkit("profile", "--format", "json", "--top", "0", *arguments, **options).stdout
    )


def answer(command, *arguments, **options):
    """The JSON of why, whatif or diff, held to its schema."""
    return validated(command, kernkit(command, "--format", "json", *arguments, **options).stdout)


def by_name(rows):
    return {row["name"]: row for row in rows}


def names(rows):
    return [row["name"] for row in rows]


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


def figures(report):
    """The report without what depends on the names of its files."""
    units = [
        {key: value for key, value in unit.items() if key != "traces"} for unit in report["units"]
    ]
    return {**report, "units": units, "skipped": None, "findings": None}


def need(program, optional=False):
    """In CI a missing tool would silently lose its tests."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") and not optional else pytest.skip)(
            f"{program} is not installed"
        )
    return program


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def span(name, start, duration, detail=None, pid=1, tid=1):
    event = {"pid": pid, "tid": tid, "ph": "X", "ts": start, "dur": duration, "name": name}
    return event if detail is None else {**event, "args": {"detail": detail}}


def compile_events(*events, source="a.cpp", length=1000):
    """A whole pass around `events`: the front end is the first half, and the back end the rest."""
    half = length // 2
    module = [span("OptModule", length - 3, 1, source)] if source else []
    events = [
        *events,
        span("Frontend", 0, half),
        *module,
        span("Backend", half, half - 1),
        span("ExecuteCompiler", 0, length),
    ]
    return sorted(events, key=lambda event: (event["ts"] + event["dur"], -event["ts"]))


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def write_trace(path, *events, **options):
    return write_events(path, compile_events(*events, **options))


def write_events(path, events):
    """Each trace begins at its own time, as real ones do, so that none is a copy of another."""
    return write(path, compact({"traceEvents": events, "beginningOfTime": next(CLOCK_US)}))
