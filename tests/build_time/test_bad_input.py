"""Damaged traces and unrelated files among the inputs of `analyze`."""

import gzip
import json
import os

import pytest

from support.programs import (
    analyze,
    compact,
    compile_events,
    figures,
    kernkit,
    names,
    need,
    rules,
    run,
    span,
    write,
    write_trace,
)

pytestmark = pytest.mark.threaded

EVENTS = compile_events(
    *(span("InstantiateClass", 10 + index * 2, 1, f"Lost<{index}>") for index in range(9000)),
    source="bad.cpp",
    length=100000,
)
WHOLE = compact({"traceEvents": EVENTS}).encode()
MIDDLE = WHOLE.index(b'{"pid"', len(WHOLE) // 2)

DAMAGE = {
    "torn": (WHOLE[: MIDDLE + 9], f"ends before the trace does, at byte {MIDDLE + 9}"),
    "torn at its last byte": (WHOLE[:-1], f"at byte {len(WHOLE) - 1}"),
    "torn in its first word": (WHOLE[:7], "at byte 7"),
    "a hole of zeros": (
        WHOLE[:MIDDLE] + bytes(4096) + WHOLE[MIDDLE + 4096 :],
        f"expected a value, at byte {MIDDLE}",
    ),
    "a lost comma": (
        WHOLE[: MIDDLE - 1] + WHOLE[MIDDLE:],
        f"expected ',' or ']', at byte {MIDDLE - 1}",
    ),
    "rubbish after it": (WHOLE + b"\nerror: x", f"at byte {len(WHOLE) + 1} (line 2, column 1)"),
    "a second trace that is torn": (WHOLE + WHOLE[:50], f"at byte {len(WHOLE) + 50}"),
    "a negative duration": (
        WHOLE[:MIDDLE] + WHOLE[MIDDLE:].replace(b'"dur":1', b'"dur":-1', 1),
        f'"dur", at byte {MIDDLE}',
    ),
    "nested without end": (
        b'{"traceEvents":[{"args":{"a":' + b"[" * 100000,
        "nested more than 512 deep",
    ),
    "gzip cut short": (gzip.compress(WHOLE)[:-300], "gzip data is cut short, at byte"),
    "gzip with a wrong sum": (gzip.compress(WHOLE)[:-8] + bytes(8), "gzip data is damaged"),
    "empty": (b"", "the file is empty"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_trace_is_listed_with_its_position_and_adds_nothing(damage):
    content, reason = DAMAGE[damage]
    write_trace("good.json", span("InstantiateClass", 10, 5, "Kept<1>"))
    expected = figures(analyze("."))
    write("bad.json", content)
    report = analyze(".", "--threads", "4")
    assert [entry["path"] for entry in report["skipped"]] == ["bad.json"]
    assert reason in report["skipped"][0]["reason"]
    assert (figures(report), rules(report)) == (expected, ["skipped-file"])


def test_zstd_cut_short_is_listed():
    run(need("zstd"), "-q", write("bad.json", WHOLE), "--rm")
    os.truncate("bad.json.zst", os.path.getsize("bad.json.zst") - 20)
    assert "zstd data is cut short" in kernkit("analyze", ".", status=2).stderr


def test_a_position_in_a_pretty_file_has_its_line():
    write("a.json", '{\n "traceEvents": [\n  {"ph": "X",\n   "ts" 1}]}')
    assert (
        "expected ':', at byte 42 (line 4, column 9)"
        in kernkit("analyze", "a.json", status=2).stderr
    )


def test_unrelated_files_are_ignored_silently():
    write_trace("a.json")
    write("compile_commands.json", json.dumps([{"file": f"{index}.c"} for index in range(500)]))
    write("package.json", '{"name": "x", "mentions": "traceEvents", "nested": {"traceEvents": []}}')
    write("settings.json", '// a comment\n{"a": 1,}')
    write("list.json", "[]")
    write("torch.json", compact({"traceEvents": [span("aten::add", 1, 2)]}))
    write("data.csv", "a,b\n1,2\n")
    write("archive.tar.gz", gzip.compress(os.urandom(5000))[:-9])
    os.mkfifo("pipe.json")
    os.symlink("nowhere", "dangling.json")
    report = analyze(".")
    assert (report["totals"]["traces"], report["skipped"], report["findings"]) == (1, [], [])


def test_a_file_that_was_named_is_never_ignored():
    write_trace("a.json")
    write("torch.json", compact({"traceEvents": [span("aten::add", 1, 2)]}))
    write("notes.txt", "hello")
    reasons = [entry["reason"] for entry in analyze("a.json", "torch.json", "notes.txt")["skipped"]]
    assert reasons == [
        "not a trace: expected '{' or '[', at byte 0",
        "a Chrome trace, but not of clang, lld or nvcc",
    ]


def test_no_usable_trace_is_an_error_that_says_how_to_make_one():
    write("build/package.json", "{}")
    result = kernkit("analyze", "build", status=2)
    assert result.stdout == ""
    for advice in ["no usable", "-ftime-trace", "--fdevice-time-trace", "kernkit profile"]:
        assert advice in result.stderr


def test_a_path_that_does_not_exist_is_named():
    write_trace("a.json")
    assert "nowhere: No such file" in kernkit("analyze", "a.json", "nowhere", status=2).stderr


@pytest.mark.slow
def test_a_value_past_the_size_limit_is_refused():
    write("a.json", b'{"traceEvents":[{"name":"' + b"x" * (66 << 20))
    assert "larger than 64 MiB, at byte 16" in kernkit("analyze", "a.json", status=2).stderr


def test_odd_paths_and_bytes_that_are_not_utf8_work():
    write_trace("a b,c/Übung.json", source="Übung, 1.cpp")
    write(
        os.fsdecode(b"caf\xe9.json"),
        compact(compile_events(source="caf@.cpp")).encode().replace(b"@", b"\xe9"),
    )
    assert names(analyze(".")["units"]) == ["caf\ufffd.cpp", "Übung, 1.cpp"]
