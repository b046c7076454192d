"""Any valid spelling of a trace gives the same result, and that result is the reference's."""

import gzip
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import reference
from support.programs import (
    KERNKIT,
    analyze,
    checked,
    compact,
    figures,
    kernkit,
    need,
    run,
    span,
    write,
)

pytestmark = pytest.mark.threaded

ARGUMENTS = ["int", "'\"'", "'\\\\'", "Ü漢😀", '},{"ph":"X"}', "a" * 300, "\t"]
FUNCTIONS = ["_Z1fv", "_Z1gIiEvT_", "main"]


def nest(random_source, start, end, make, depth=0):
    """Spans inside [start, end), children first. Ends often tie, as they do in real traces."""
    events = []
    while end - start > 2 and depth < 7 and random_source.random() < 0.85:
        start = random_source.randint(start + 1, min(start + 3, end - 1))
        stop = end if random_source.random() < 0.1 else random_source.randint(start + 1, end)
        events += [*nest(random_source, start, stop, make, depth + 1), make(start, stop - start)]
        start = stop
    return events


def make_events(seed):
    pick = random.Random(seed)

    def template(start, duration):
        name = f"{pick.choice('ABC')}<{pick.choice(ARGUMENTS)}>"
        return span(pick.choice(["InstantiateClass", "InstantiateFunction"]), start, duration, name)

    def llvm_pass(start, duration):
        return span(
            pick.choice(["GVNPass", "SROAPass"]),
            start,
            duration,
            pick.choice([*FUNCTIONS, "[module]"]),
        )

    headers = []
    for header in nest(
        pick, 10, 4000, lambda *times: span("Source", *times, pick.choice(["a.h", "b.h", "c d.h"]))
    ):
        mark = {"pid": 1, "tid": 1, "cat": "Source", "id": 0, "name": "Source"}
        headers += [
            {**mark, "ph": "b", "ts": header["ts"], "args": header["args"]},
            {**mark, "ph": "e", "ts": header["ts"] + header["dur"]},
        ]
    return [
        *headers,
        *nest(pick, 10, 4000, template),
        span("Frontend", 5, 4000),
        *nest(pick, 5000, 9000, llvm_pass),
        span("OptModule", 9100, 50, "a.cpp"),
        span("Backend", 4900, 4500),
        span("ExecuteCompiler", 0, 9500),
        span("Total Frontend", 0, 4000, tid=2),
    ]


def spell(value, pick):
    """JSON with random space, key order, escapes and number formats."""

    def space():
        return pick.choice(["", "", " ", "\r\n", "\t \n"])

    if isinstance(value, dict):
        members = [
            *value.items(),
            *pick.sample(
                [("x", [{"a": 1}, {"ph": "X"}]), ("y", None), ("z", -1.5e-9)], pick.randint(0, 2)
            ),
        ]
        pick.shuffle(members)
        return (
            "{"
            + ",".join(
                f"{space()}{spell(key, pick)}{space()}:{spell(item, pick)}" for key, item in members
            )
            + space()
            + "}"
        )
    if isinstance(value, list):
        text = "[" + ",".join(spell(item, pick) for item in value) + space() + "]"
    elif isinstance(value, str) and value.isascii() and pick.random() < 0.1:
        text = '"' + "".join(f"\\u{ord(letter):04X}" for letter in value) + '"'
    elif isinstance(value, int):
        text = pick.choice(
            [f"{value}", f"{value}.000", f"{value}e0", f"{value * 100}E-2", f"{value / 10}e+1"]
        )
    else:
        text = json.dumps(value, ensure_ascii=pick.random() < 0.5)
    return space() + text + space()


@pytest.mark.slow
@given(st.integers())
def test_figures_match_the_reference(seed):
    events = make_events(seed)
    report = analyze(write("a.json", compact({"traceEvents": events})))
    assert reference.as_reported(report["templates"]) == reference.templates([events])
    assert reference.as_reported(report["families"]) == reference.templates(
        [events], lambda name: name[0]
    )
    assert reference.as_reported(report["headers"]) == reference.rows([events], {"Source"})


@pytest.mark.slow
@given(st.integers(), st.booleans(), st.booleans())
def test_spelling_and_order_change_nothing(seed, shuffles, bare):
    events, pick = make_events(seed), random.Random(seed)
    expected = analyze(write("a.json", compact({"traceEvents": events})))
    if shuffles:
        pick.shuffle(events)
    text = spell(events if bare else {"traceEvents": events, "beginningOfTime": 7}, pick)
    assert len(json.loads(text) if bare else json.loads(text)["traceEvents"]) == len(events)
    assert analyze(write("a.json", text)) == expected


def test_spans_with_the_same_times_nest_the_same_way_in_any_order():
    events = [
        span("InstantiateClass", 10, 5, "A<1>"),
        span("InstantiateFunction", 10, 5, "f<1>"),
        span("GVNPass", 60, 5, "f"),
        span("PassManager<Function>", 60, 5, "f"),
        span("ExecuteCompiler", 0, 99),
    ]
    assert analyze(write("a.json", compact(events))) == analyze(
        write("a.json", compact(events[::-1]))
    )


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of two members": lambda text: gzip.compress(text[:999].encode())
    + gzip.compress(text[999:].encode()),
    "gzip with a bom": lambda text: gzip.compress(text.encode("utf-8-sig")),
}


@pytest.fixture
def large_trace():
    """Many blocks long, with false event boundaries inside its events."""
    events = []
    for index in range(6000):
        event = span(
            "InstantiateClass",
            10 + index * 10,
            5,
            f"T{index % 7}<{ARGUMENTS[index % 7] * 3}, {index % 50}>",
        )
        events.append({**event, "stack": [{"a": 1}, {"b": 2}]} if index % 3 else event)
        events.append(span("GVNPass", 100000 + index * 10, 5, FUNCTIONS[index % 3]))
    events += [
        span("Frontend", 0, 90000),
        span("OptModule", 170000, 1, "a.cpp"),
        span("ExecuteCompiler", 0, 200000),
    ]
    events.sort(key=lambda event: event["ts"] + event["dur"])
    return write("a.json", compact({"traceEvents": events}))


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_is_known_by_its_content_however_it_was_saved(large_trace, how):
    write("folder/no-extension", SAVED_AS[how](large_trace.read_text()))
    assert figures(analyze("folder")) == figures(analyze(large_trace))


def test_zstd_and_pipes_are_read(large_trace):
    expected = figures(analyze(large_trace))
    run(need("zstd"), "-q", large_trace)
    assert figures(analyze("a.json.zst")) == expected
    assert figures(analyze("/dev/stdin", input=large_trace.read_text())) == expected
    with large_trace.open() as unknown_size:
        run("zstd", "-q", "--long=31", "-o", "long.json.zst", stdin=unknown_size)
    assert "(2147483648 B)" in run("zstd", "-lv", "long.json.zst").stdout
    assert figures(analyze("long.json.zst")) == expected


@pytest.mark.parametrize("kind", ["text", "markdown", "json"])
def test_the_bytes_do_not_depend_on_threads_vectors_or_locale(large_trace, kind):
    for seed in range(12):
        write(f"u{seed}.json", compact(make_events(seed)))
    command = ["analyze", ".", "--format", kind, "--top", "0"]
    expected = kernkit(*command, "--threads", "1").stdout
    assert kernkit(*command, "--threads", "8").stdout == expected
    assert (
        kernkit(
            *command, env={"KERNKIT_SIMD": "portable", "LC_ALL": "de_DE.UTF-8", "TZ": "Asia/Tokyo"}
        ).stdout
        == expected
    )


def test_threads_that_share_one_file_agree_with_the_reference(large_trace):
    report = checked(
        run(KERNKIT, "analyze", large_trace, "--threads=6", "--format=json", "--top=0").stdout
    )
    assert reference.as_reported(report["templates"]) == reference.templates(
        [json.loads(large_trace.read_text())["traceEvents"]]
    )


def test_a_name_longer_than_a_block_is_kept_whole():
    name = "Big<" + "x, " * 400000 + "y>"
    write("a.json", compact([span("InstantiateClass", 1, 5, name), span("ExecuteCompiler", 0, 9)]))
    assert analyze("a.json")["templates"][0]["name"] == name
