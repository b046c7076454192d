"""Each rule finds its mistake, names its lines, and is silent about the corrected program."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.hip_programs import IS_SANITIZED, cases, compiled, graph_run, marked_lines, run_correct
from support.programs import need, run

pytestmark = [pytest.mark.slow, pytest.mark.asan]

# The rule, the nodes, the marked lines (the finding's own comes first), and a part of the message.
MISTAKES = {
    "missing_edge": ("race", [0, 1], "load store writer reader data", "byte 0 of the 256-byte"),
    "interleaved_bytes": ("race", [0, 1], "strided", "byte 19998 of the 40000-byte"),
    "halves_of_one_buffer": ("race", [0, 1], "", "byte 131068 of"),
    "atomic_on_one_side": ("race", [0, 1], "plain atomic", "atomically writes"),
    "compare_and_swap_loop": ("race", [0, 1], "store", "atomically"),
    "variable_in_a_child_graph": ("race", [1, 3], "", "variable `setting`"),
    "two_copies_to_the_host": ("race", [0, 1], "", "pageable host memory"),
    "free_node_does_not_wait": ("race", [1, 2], "free_node store", "frees it"),
    "second_stream_does_not_wait": (
        "stream-race",
        [],
        "load store producer consumer",
        "thread (6, 0, 0) of block (1, 0, 0) writes it",
    ),
    "event_recorded_too_early": ("stream-race", [], "cleared store", "byte 28 of the 32-byte"),
    "null_stream_skips_a_non_blocking_one": ("stream-race", [], "blocking_copy store", "null str"),
    "graph_launched_on_another_stream": ("stream-race", [], "store load overwriter", "byte 0 of"),
    "streams_share_scattered_bytes": ("stream-race", [], "column strided", "byte 19998 of the"),
    "streams_share_a_flag_and_a_counter": ("stream-race", [], "counted", "byte 0 of the 8-byte"),
    "freed_on_another_stream": ("stream-race", [], "freed_early store", "and frees it"),
    "result_read_before_the_wait": ("stream-race", [], "peek store", "(2, 0, 0) of block (2, 0,"),
    "upload_source_refilled": ("stream-race", [], "refilled upload", "the host writes it"),
    "waits_for_the_wrong_stream": ("stream-race", [], "reused store", "the 4-byte host buffer"),
    "host_polls_a_flag": ("stream-race", [], "unpolled store", "byte 0 of the 8-byte host"),
    "missing_barrier": ("kernel-race", [], "fill_tile read_tile", "byte 512 of static shared"),
    "missing_barrier_before_reuse": ("kernel-race", [], "take refill", "of dynamic shared"),
    "two_blocks_write_one_element": ("kernel-race", [0], "announce", "byte 8 of the 16-byte"),
    "missing_grid_barrier": ("kernel-race", [], "", "of the 8-byte"),
    "sum_without_atomics": ("kernel-race", [], "plain", "thread (1, 0, 0) of block (0, 0, 0)"),
    "last_block_is_not_the_last_to_finish": ("kernel-race", [], "", "thread (70, 0, 0) of block"),
    "atomics_are_read_too_early": ("kernel-race", [], "bins bin", "atomically writes"),
    "neighbours_share_a_byte": ("kernel-race", [], "mark", "of the 64-byte"),
    "race_at_the_end_of_a_long_run": ("kernel-race", [], "replaced shifted", "byte 8388604 of"),
    "blocks_read_each_other": ("kernel-race", [], "folded", "Blocks run in any order"),
    "barrier_in_a_branch": ("barrier-divergence", [], "guarded beyond", "(64, 0, 0) of block"),
    "two_barriers": ("barrier-divergence", [], "this_side that_side", "(3, 0, 0) of block"),
    "barrier_in_an_uneven_loop": ("barrier-divergence", [], "looped after_loop", "(4, 0, 0) of"),
    "upload_too_short": ("uninitialized-read", [], "load unset", "byte 28 of the 64-byte"),
    "flag_never_cleared": ("uninitialized-read", [], "look_back", "byte 0 of the 8-byte"),
    "counter_never_cleared": ("uninitialized-read", [], "atomic", "byte 0 of the 8-byte"),
    "shared_tile_partly_filled": ("uninitialized-read", [], "padded", "byte 28 of static shared"),
    "last_element_never_written": ("uninitialized-read", [], "load", "byte 16777216 of"),
    "unwritten_beside_another_node": ("uninitialized-read", [0], "load", "byte 0 of the 32-byte"),
    "too_much_to_trace": ("unchecked", [], "sparse", "only partly checked for `kernel-race`"),
    "user_data_freed": ("stale-pointer", [0], "host_node deleted", "`userData` that points to"),
    "buffer_replaced": ("stale-pointer", [0], "store captured first freed", "256-byte buffer"),
    "pointer_kept_in_memory": ("stale-pointer", [0], "through freed_in_order", "4-byte buffer"),
    "pinned_source_freed": ("stale-pointer", [0], "", "16-byte host buffer"),
    "heap_source_freed": ("stale-pointer", [0], "heap_copy", "host memory that was freed"),
    "heap_source_moved": ("stale-pointer", [0], "", "host memory that was freed"),
    "source_unmapped": ("stale-pointer", [0], "", "host memory that was freed"),
    "stack_source_returned": ("stale-pointer", [0], "stack_copy", "a local variable whose"),
    "block_closed": ("stale-pointer", [0], "scoped", "a local variable whose lifetime ended"),
    "one_thread_too_many": ("out-of-bounds", [0], "store short", "offset 400 of the 400-byte"),
    "before_the_start_on_a_stream": ("out-of-bounds", [], "load early", "offset -4 of"),
    "copy_too_long": ("out-of-bounds", [], "long_copy", "write 33 bytes at offset 0 of the 32-"),
    "pageable_pointer_in_a_kernel": ("out-of-bounds", [], "store", "not memory that a device"),
    "past_a_variable": ("out-of-bounds", [], "row", "16-byte variable `first_row`"),
    "too_little_shared_memory": ("out-of-bounds", [], "tile", "32 bytes of dynamic shared"),
    "library_allocates": ("illegal-capture", [], "hidden begin", "`hipMalloc`"),
    "another_thread_polls_an_event": ("illegal-capture", [], "poll begin", "another thread began"),
    "wait_during_capture": ("illegal-capture", [], "wait begin", "`hipStreamSynchronize`"),
    "fork_never_joins": ("unjoined-capture", [], "", "`store`"),
    "work_on_the_null_stream": ("empty-capture", [], "uncaptured begin end", "on the null stream"),
    "producer_escapes": ("escaped-capture", [0], "escaped dependent begin", "byte 0 of the 96-"),
    "download_escapes": ("escaped-capture", [0], "download", "and reads the same memory"),
    "setup_during_capture": ("escaped-capture", [0], "setup", "and writes the same memory"),
    "graph_launched_during_capture": ("escaped-capture", [], "inner begin", "`hipGraphLaunch`"),
    "staging_buffer_refilled": ("reused-staging", [], "second_upload first_upload", "byte 4 of"),
    "instantiated_each_step": ("reinstantiated", [], "again", "10 times"),
    "instantiated_without_end": ("reinstantiated", [], "", "101 times"),
    "instantiated_for_each_size": ("reinstantiated", [], "", "16 times"),
}
# Lines that a finding names, in cases where its own line is not checked.
ALSO_NAMED = {
    "halves_of_one_buffer": "store",
    "last_block_is_not_the_last_to_finish": "part parts",
    "variable_in_a_child_graph": "variable",
    "pinned_source_freed": "pinned pinned_freed",
    "source_unmapped": "unmapped",
    "fork_never_joins": "begin fork left",
}
NEED_AN_UNSANITIZED_RUNTIME = {
    "heap_source_freed",
    "heap_source_moved",
    "source_unmapped",
    "too_much_to_trace",
    "user_data_freed",
}
# Each worker takes address space.
FLAGS = {"too_much_to_trace": ["--threads", "1"]}


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return compiled(tmp_path_factory, "mistakes")


@pytest.mark.parametrize("case", cases("mistakes"))
def test_the_corrected_program_gets_no_finding(program, case):
    if IS_SANITIZED and case == "too_much_to_trace":
        pytest.skip("the sanitizer needs more address space")
    run_correct(program, case, flags=FLAGS.get(case, []))


@pytest.mark.parametrize("case", cases("mistakes"))
def test_the_mistake_is_found(program, case):
    if IS_SANITIZED and case in NEED_AN_UNSANITIZED_RUNTIME:
        pytest.skip("the sanitizer manages the memory")
    rule, nodes, marks, phrase = MISTAKES[case]
    is_error = rule not in ("reinstantiated", "unchecked")
    flags = FLAGS.get(case, [])
    result, report = graph_run(*flags, program, arguments=[case, "wrong"], status=is_error)
    (finding,) = report["findings"]
    assert (finding["rule"], finding["nodes"]) == (rule, nodes)
    assert finding["severity"] == ("error" if is_error else "warning")
    assert phrase in finding["message"] and "unknown line" not in finding["message"]
    lines = [
        marked_lines("mistakes")[mark] for mark in f"{marks} {ALSO_NAMED.get(case, '')}".split()
    ]
    named = [place["line"] for place in finding["locations"] if "mistakes.hip" in place["file"]]
    assert set(lines) <= set(named)
    assert not marks or finding["line"] == lines[0]
    assert (report["status"], result.stdout) == (0, "done\n")
    assert phrase.replace("`", "") in " ".join(result.stderr.replace("`", "").split())


def test_no_check_finds_nothing(program):
    _, report = graph_run("--no-check", program, arguments=["missing_edge", "wrong"])
    assert (report["checked"], report["findings"], len(report["graphs"])) == (False, [], 1)


def test_a_command_may_run_many_programs_and_keeps_its_own_status(program):
    script = '"$0" missing_edge wrong; "$0" buffer_replaced wrong; exit 7'
    _, report = graph_run(arguments=["sh", "-c", script, program], status=7)
    found = {finding["rule"]: finding["graph"] for finding in report["findings"]}
    assert sorted(found) == ["race", "stale-pointer"] and sorted(found.values()) == [1, 2]


def test_findings_that_cannot_be_written_fail_the_run(program):
    script = 'trap "" XFSZ; ulimit -f 0; exec "$0" missing_edge wrong'
    result, _ = graph_run(arguments=["sh", "-c", script, program], status=2)
    assert "cannot write the findings" in result.stderr


def test_the_pictures_mark_the_racing_nodes(program):
    reports = ["--report", "r.dot", "--report", "r.html"]
    _, report = graph_run(
        *reports, program, arguments=["free_node_does_not_wait", "wrong"], status=1
    )
    assert [node["racing"] for node in report["graphs"][0]["nodes"]] == [False, True, True]

    drawing = json.loads(run(need("dot"), "-Tdot_json", "r.dot").stdout)
    cluster, *nodes = drawing["objects"]
    assert "depth 2, width 2" in cluster["label"]
    assert [node.get("color") for node in nodes] == [None, "red", "red"]
    assert ElementTree.fromstring(run("dot", "-Tsvg", "r.dot").stdout).tag.endswith("svg")

    page = Path("r.html").read_text()
    assert re.findall("<g class='node ([^']*)'", page) == ["alloc", "racing kernel", "racing free"]
    assert page.count("<path class=edge") == 2 and page.count("<path class=race") == 1
    assert re.search(r"Depth\D+2\D+Width\D+2", re.sub("<[^>]*>", " ", page))
