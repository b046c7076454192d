"""What the MCP server's tools do: results, truncation, permissions, and cancellation."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from support import gpu
from support.assistants import META, serving
from support.builds import write_small_build
from support.engines import wait_until
from support.programs import ROOT, kernkit, names, need, span, write, write_trace

CMAKE = "cmake_minimum_required(VERSION 3.19)\nproject(p C)\n"


def command_line(*args):
    return json.loads(kernkit(*args, "--format=json").stdout)


def write_many_templates(count=1500):
    tail = ", ".join(["längé"] * 40)
    events = [span("InstantiateClass", 10 + 3 * i, 2, f"T{i}<{tail}>") for i in range(count)]
    huge = span("InstantiateClass", 5000, 900, "Huge<" + 'é"x, ' * 9000 + "0>")
    return write_trace("t/a.json", *events, huge, length=20000)


def test_tools_give_what_the_commands_give():
    write_small_build()
    gpu.save_pytorch(gpu.loop(lambda run, _: run.launches(gpu.kernels(5))))
    shutil.copytree(ROOT / "examples/relu", "relu")
    kernkit("analyze", "b", "--save", "a.db")
    with serving("--max-result=1M") as client:
        for path in ["b", "a.db"]:
            report = client.call("analyze", paths=[path], top=3)
            assert report == command_line("analyze", path, "--top=3")
            for kind in ["families", "templates", "headers", "units"]:
                name = report[kind][0]["name"]
                assert client.call("why", name=name, paths=[path]) == command_line(
                    "why", name, path
                )
            assert client.call("whatif", paths=[path], jobs=2) == command_line(
                "whatif", path, "-j2"
            )
            assert client.call("analyze", paths=[path], top=3) == report
        assert client.call("diff", before="a.db", after="b") == command_line("diff", "a.db", "b")
        assert client.call("graph_advise", traces=["trace.json"]) == command_line(
            "graph", "advise", "trace.json"
        )
        assert client.call("graph_compare", before="trace.json", after="trace.json")["speedup"] == 1
        assert names(client.call("docs", dir="relu")["ops"]) == names(
            command_line("docs", "relu")["ops"]
        )


def test_only_the_tools_that_say_so_write_files():
    write_small_build()
    shutil.copytree(ROOT / "examples/relu", "relu", ignore=shutil.ignore_patterns("docs"))
    with serving() as client:
        client.call("docs", dir="relu")
        assert "has no argument `output`" in client.refusal("analyze", paths=["b"], output="r.md")
        assert (sorted(os.listdir()), Path("relu/docs").exists()) == (["b", "relu"], False)
        assert client.call("analyze_write", paths=["b"], output="r.html", save="a.db")[
            "written"
        ] == ["a.db", "r.html"]
        assert client.call("analyze_write", paths=["b"], save="b.db")["written"] == ["b.db"]
        assert client.call("merge", snapshots=["a.db"], output="c.db")["written"] == ["c.db"]
        (page,) = client.call("docs_write", dir="relu")["written"]
        assert "would lose it" in client.refusal("analyze_write", paths=["b"], output="b/a.json")
        assert "writes no file" in client.refusal("analyze_write", paths=["b"])
        assert "no usable" in client.refusal("analyze_write", paths=["relu"], output="r.html")
    assert Path("r.html").read_text().startswith("<!")
    assert Path(page).read_text() == (ROOT / "examples/relu/docs/relu.md").read_text()


@pytest.mark.slow
def test_a_failed_build_is_an_error_with_its_result_and_the_end_of_its_log():
    write("CMakeLists.txt", CMAKE + "add_executable(a a.c)\n")
    write("a.c", "\nint main(void) { oops }\n")
    with serving() as client:
        (first, *_) = client.call("build", fails=True)["errors"]
        assert (Path(first["file"]).name, first["line"]) == ("a.c", 2)
        assert "the build failed" in client.result("build")["content"][1]["text"]
        assert "oops" in client.call("logs")["text"]
        assert client.call("doctor", fails=kernkit("doctor", status=None).returncode == 1)["checks"]
        assert [Path(path).name for path in client.call("clean")["removed"]][0] == "build"
        assert client.call("stop")["state"] == "native"


@pytest.mark.slow
def test_a_program_is_compiled_run_and_checked():
    need("hipcc")
    shutil.copytree(ROOT / "examples/graphs", "src")
    with serving() as client:
        report = client.call("graph_run", inputs=["src/capture.hip", "-Isrc", "-DX=1", "-O1"])
        assert (report["status"], len(report["graphs"])) == (0, 1)


def test_the_profile_is_kept_until_its_files_change():
    trace = write_trace("t/a.json", span("InstantiateClass", 10, 5, "Old<1>"))
    before = trace.stat()
    with serving() as client:
        assert names(client.call("analyze", paths=["t"])["families"]) == ["Old"]
        # Only a second reading could notice this.
        trace.write_text(trace.read_text().replace("Old", "New"))
        os.utime(trace, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert "Old<1>" in json.dumps(client.call("why", name="Old", paths=["t"]))
        os.utime(trace, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))
        assert names(client.call("analyze", paths=["t"])["families"]) == ["New"]
        write_trace("t/b.json", source="b.cpp")
        assert client.call("analyze", paths=["t"])["totals"]["units"] == 2


def size(result):
    return len(json.dumps(result, separators=(",", ":"), ensure_ascii=False).encode())


def read_pages(client, handle, pointer, offset, limit):
    pages = []
    while offset is not None:
        page = client.call("more", result=handle, pointer=pointer, offset=offset)
        assert size(page) <= limit and page["value"]
        pages.append(page)
        offset = page["next_offset"]
    return pages


@pytest.mark.parametrize(
    "flags, limit", [pytest.param([], 32768, marks=pytest.mark.slow), (["--max-result=8K"], 8192)]
)
def test_a_long_result_is_truncated_and_can_be_paged_through(flags, limit):
    whole = command_line("analyze", write_many_templates(300 if flags else 1500), "--top=0")
    with serving(*flags) as client:
        result = client.call("analyze", paths=["t/a.json"], top=0)
        handle = result["more"]["result"]
        cuts = {cut["pointer"]: cut for cut in result["more"]["cuts"]}
        assert limit / 2 < size(result) <= limit and result["totals"] == whole["totals"]
        assert result["phases"] == whole["phases"]
        shown = len(result["families"])
        assert cuts["/families"] == {
            "pointer": "/families",
            "shown": shown,
            "total": len(whole["families"]),
        }
        rest = read_pages(client, handle, "/families", shown, limit)
        assert (
            result["families"] + [row for page in rest for row in page["value"]]
            == whole["families"]
        )

        # One row alone is too long. Its name is cut, can be asked about so, and can be read whole.
        name, pointer = result["templates"][0]["name"], "/templates/0/name"
        assert "..." in name and cuts[pointer]["total"] == len(
            whole["templates"][0]["name"].encode()
        )
        page = client.call("more", result=handle, pointer="/templates")
        assert (len(page["value"]), page["next_offset"], page["more"]["cuts"][0]["pointer"]) == (
            1,
            1,
            pointer,
        )
        assert (
            "".join(page["value"] for page in read_pages(client, handle, pointer, 0, limit))
            == whole["templates"][0]["name"]
        )
        assert size(client.call("why", name=name, kind="template", paths=["t/a.json"])) <= limit

        assert "nothing at '/famlies'" in client.refusal("more", result=handle, pointer="/famlies")
        assert "0 or more" in client.refusal("more", result=handle, pointer="/units", offset=-1)
        for _ in range(8):
            client.result("analyze", paths=["t/a.json"], top=0)
        assert "call its tool again" in client.refusal("more", result=handle, pointer="")


@pytest.mark.parametrize(
    "tool, arguments, message",
    [
        ("why", {}, "`name` is required"),
        ("why", {"nam": "x"}, "did you mean `name`?"),
        ("why", {"name": "--output=x"}, "cannot start with a dash"),
        ("why", {"name": ["x"]}, "must be a string"),
        ("why", {"name": "x", "top": -1}, "--top must be a whole number"),
        ("build", {"clean": "yes"}, "must be true or false"),
        ("build", {"mount": ["/"]}, "has no argument `mount`"),
        ("start", {"allow": True}, "has no argument `allow`"),
        ("start", {"image": "x"}, "--allow-exec"),
        ("build", {"define": ["CMAKE_C_COMPILER=sh"]}, "--allow-exec"),
        ("build", {"env": ["CC=sh"]}, "--allow-exec"),
        ("profile", {"command": ["sh"]}, "--allow-exec"),
        ("profile", {"targets": ["--", "sh"]}, "cannot start with a dash"),
        ("test", {"arguments": ["-S", "script"]}, "--allow-exec"),
        ("graph_run", {"inputs": ["sh"]}, "cannot read sh"),
        ("graph_run", {"inputs": ["-fplugin=x.so"]}, "--allow-exec"),
        ("graph_run", {"inputs": ["-I"]}, "--allow-exec"),
        ("graph_run", {"inputs": ["--report=r.md"]}, "does not accept '--report"),
        ("build", {"targets": ["X:=$(shell touch made)"]}, "--allow-exec"),
        ("profile", {"targets": ["CC=sh"]}, "--allow-exec"),
        ("configure", {"gpu": "`touch made`"}, "--allow-exec"),
        ("more", {"result": "r1", "pointer": "", "ofset": 1}, "and `offset`"),
        ("docs_write", {"output": "-"}, "'-' is not a valid path"),
        ("analyze", {"paths": ["--save=x"]}, "./--save=x"),
    ],
)
def test_wrong_arguments_are_explained_and_nothing_is_run(tool, arguments, message):
    with serving() as client:
        assert message in client.refusal(tool, **arguments)
    assert os.listdir() == []


def test_paths_stay_in_the_project_unless_more_is_allowed(own_folder):
    outside = write_trace(own_folder.parent / "work-too/a.json").parent
    write_trace("deep/er/a.json")
    Path("out").symlink_to(outside)
    Path("in").symlink_to("deep/er")
    Path("dangling").symlink_to(outside / "new.md")
    with serving() as client:
        for path in [str(outside), "../work-too", "out", "out/../work-too", "in/../../work-too"]:
            assert "--allow-path" in client.refusal("analyze", paths=[path])
            assert "--allow-path" in client.refusal(
                "analyze_write", paths=["in"], output=f"{path}/r.md"
            )
            assert "--allow-path" in client.refusal("build", build_dir=f"{path}/new/build")
            assert "--allow-path" in client.refusal("graph_run", inputs=[f"-I{path}"])
        for path in ["dangling", "none/../out/r.md"]:
            message = client.refusal("analyze_write", paths=["in"], output=path)
            assert "goes through a broken link" in message
        for path in ["in", "deep/../in/", str(own_folder)]:
            assert client.call("analyze", paths=[path])["totals"]["units"] == 1
    assert os.listdir(outside) == ["a.json"]
    with serving("--allow-path", "../work-too") as client:
        assert client.call("analyze", paths=["out"])["totals"]["units"] == 1


def test_no_tool_looks_above_the_root():
    shutil.copytree(ROOT / "examples/relu", "relu", ignore=shutil.ignore_patterns("docs"))
    with serving("--root=relu/kernels") as client:
        assert "build.toml" in client.refusal("docs_write")
    assert not Path("relu/docs").exists()
    write("kernkit.toml", "")
    assert "is inside the project" in kernkit("mcp", "--root=relu", input="", status=2).stderr


@pytest.mark.slow
def test_a_profile_of_a_subfolder_is_the_last_profile_of_its_project():
    write("kernkit.toml", "")
    write("sub/a.c", "int a;\n")
    write("sub/CMakeLists.txt", CMAKE + "add_library(a a.c)\n")
    with serving() as client:
        units = client.call("profile", source="sub")["units"]
        assert units and client.call("analyze")["units"] == units


def test_empty_arguments_count_as_omitted():
    write_trace("a.json")
    with serving() as client:
        assert not client.result("analyze", paths="a.json", top=None, summary=False)["isError"]
        assert not client.result("status", image="", env=[])["isError"]


@pytest.mark.slow
def test_progress_follows_the_build_and_only_grows():
    steps = "".join(f"add_custom_target(s{i} ALL COMMAND sleep 0.35)\n" for i in range(4))
    write("CMakeLists.txt", CMAKE + steps)
    with serving() as client:
        client.request(
            "tools/call", meta=META | {"progressToken": "t"}, name="build", arguments={"jobs": 1}
        )
        sent = [message["params"] for message in client.notifications]
        client.call("build")
        assert len(client.notifications) == len(sent)
    amounts = [step["progress"] for step in sent]
    assert amounts == sorted(set(amounts)) and {step["progressToken"] for step in sent} == {"t"}
    assert any(step.get("total") == 4 and "sleep 0.35" in step["message"] for step in sent)


def running(mark):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if path.read_bytes() == f"sleep\0{mark}\0".encode() else []
        except OSError:
            pass
    return found


def begin_stubborn_build(client, checkout):
    """Its command ignores SIGTERM, and ninja puts it in a process group of its own."""
    mark = f"270.{os.getpid()}"
    checkout.write("hang.sh", f"trap '' TERM INT HUP\nsleep {mark} &\nwait\n")
    target = 'add_custom_target(hang ALL COMMAND sh "${CMAKE_SOURCE_DIR}/hang.sh")\n'
    checkout.write("CMakeLists.txt", CMAKE.replace(" C)", " NONE)") + target)
    number = client.begin("tools/call", name="build")
    wait_until(lambda: running(mark), 200)
    return number, mark


@pytest.mark.slow
def test_cancelling_ends_every_process_and_gets_no_answer(checkout):
    with serving(checkout=checkout) as client:
        number, mark = begin_stubborn_build(client, checkout)
        expected = "native" if checkout.engine.name == "native" else "running"
        assert client.call("status")["state"] == expected, "other calls go on meanwhile"
        client.cancel(number)
        wait_until(lambda: not running(mark))
        assert client.call("status")["state"] == expected


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["native"], indirect=True)
@pytest.mark.parametrize("ending", [None, signal.SIGTERM])
def test_nothing_outlives_the_server(checkout, ending):
    with serving(checkout=checkout) as client:
        _, mark = begin_stubborn_build(client, checkout)
        if ending:
            client.process.send_signal(ending)
            client.process.wait()
    wait_until(lambda: not running(mark))


def test_a_command_that_is_killed_is_an_error_and_the_server_goes_on():
    os.mkfifo("pipe.json")
    write_trace("a.json")
    with serving() as client:
        client.begin("tools/call", name="analyze", arguments={"paths": ["pipe.json"]})
        pid = client.process.pid
        with open("pipe.json", "w"):
            os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGKILL)
            assert "killed by signal 9" in client.reply()["result"]["content"][0]["text"]
        assert client.call("analyze", paths=["a.json"])["totals"]["units"] == 1


@pytest.mark.parametrize("engine", ["native"], indirect=True)
def test_the_server_still_works_after_its_binary_is_replaced(checkout):
    checkout.write("CMakeLists.txt", CMAKE + "add_library(a a.c)\n")
    checkout.write("a.c", "int a;")
    program = checkout.engine.folder / "kernkit"
    with serving(checkout=checkout) as client:
        client.listed()
        os.replace(shutil.copy(program, f"{program}.new"), program)
        assert client.call("profile")["totals"]["units"] == 1


def test_many_calls_at_once_each_get_their_own_answer():
    with serving("--allow-exec") as client:
        asked = {
            client.begin(
                "tools/call", name="exec", arguments={"command": ["echo", str(i)]}
            ): f"{i}\n"
            for i in range(20)
        }
        replies = [client.reply() for _ in asked]
    assert {
        reply["id"]: reply["result"]["structuredContent"]["output"] for reply in replies
    } == asked
