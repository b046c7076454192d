"""Commands on the nodes of a real Slurm cluster. Each test's folder is the shared file system."""

import fcntl
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from support import cluster as clusters
from support.assistants import serving
from support.cluster import wait_until
from support.engines import marked, on_engines, process_tree
from support.programs import KERNKIT, by_name, kernkit, names, profile, rules, run, validated, write

PROJECT = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nenable_testing()\n"
PROGRAM = "enable_language(C)\nadd_executable(program main.c)\n"
# It says where it runs, and then stays until it is stopped. Even so it claims success.
STAY = 'trap "exit 0" INT TERM; echo $SLURMD_NODENAME > started; sleep 200 & wait'


@pytest.fixture(scope="session")
def running_cluster():
    for daemon in clusters.DAEMONS.values():
        if not os.path.exists(daemon):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{daemon} is not installed")
    with clusters.started() as started:
        yield started


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write("kernkit.toml", "")


@pytest.fixture
def cluster(running_cluster, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", running_cluster.env["SLURM_CONF"])
    yield running_cluster
    running_cluster.reset()


def start(*arguments, **options):
    """Its standard error goes to the file `errors`, which can be read meanwhile."""
    with open("errors", "w") as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
        return subprocess.Popen([KERNKIT, *arguments], text=True, **streams, **options)


def text_of(path):
    return Path(path).read_text() if os.path.exists(path) else ""


def started_node(path="started"):
    return wait_until(lambda: text_of(path)).strip()


def stand_in(program, script):
    write(f"../bin/{program}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    return {"PATH": f"{Path('../bin').resolve()}:{os.environ['PATH']}"}


def fail_node(cluster, node):
    """As slurmctld would, once the node had not answered for five minutes."""
    cluster.stop(node, signal.SIGKILL)
    cluster.client("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=dead")


def preempt(cluster, node):
    cluster.client("srun", "--partition=urgent", f"--nodelist={node}", "true")


def end_time(cluster, node):
    cluster.client("scontrol", "update", f"JobId={cluster.jobs('running')[0]}", "EndTime=now")


def cancel(cluster, node):
    cluster.client("scancel", f"--nodelist={node}")


def result_of(*arguments, **options):
    printed = kernkit("test", "--format=json", *arguments, **options).stdout
    return validated("workspace.json#/$defs/test", printed)


def statuses(result):
    return {test["name"]: test["status"] for test in result["tests"]}


def write_tests(*tests, more="", **scripts):
    """Each notes its name and its shard in `ran`."""
    lines = [PROJECT]
    for name, script in {**dict.fromkeys(tests, ""), **scripts}.items():
        write(f"{name}.sh", f"cd '{Path.cwd()}'\necho {name} $SLURM_ARRAY_TASK_ID >> ran\n{script}")
        lines.append(f'add_test(NAME {name} COMMAND sh "${{CMAKE_SOURCE_DIR}}/{name}.sh")\n')
    write("CMakeLists.txt", "".join(lines) + more)


def take_shards():
    """The names that each shard ran since the last call."""
    shards = {}
    for line in Path("ran").read_text().splitlines():
        name, _, shard = line.partition(" ")
        shards.setdefault(shard, []).append(name)
    os.remove("ran")
    return sorted(map(sorted, shards.values()))


# --- With no cluster


def test_a_dry_run_shows_the_table_and_then_the_users_options():
    table = 'partition = "gpu"\naccount = "a b"\ngpus = 2\ncpus = 8\ntime = "1:00:00"\n'
    write("kernkit.toml", f'[slurm]\n{table}options = ["--qos=debug"]\n')
    (line,) = kernkit("build", "--dry-run", "--slurm-option=--time=5").stdout.splitlines()
    options = "--partition=gpu '--account=a b' --gpus=2 --cpus-per-task=8 --time=1:00:00"
    assert line.startswith("srun ") and f" {options} --qos=debug --time=5 " in line
    assert line.endswith(" -- build --slurm-option=--time=5")
    step = kernkit("build", "--dry-run", env={"SLURM_JOB_ID": "7"}).stdout
    assert "--overlap" in step and "--partition" not in step
    plan = kernkit("test", "--dry-run", "--shards=3").stdout.splitlines()
    assert [line.split()[0] for line in plan] == ["srun", "sbatch"] and "--array=1,2,3" in plan[1]
    assert os.listdir() == ["kernkit.toml"]


def test_a_table_never_falls_back_to_this_machine_unless_told():
    write("kernkit.toml", "[slurm]\n")
    bare = {"PATH": "/nowhere"}
    assert "srun is not on PATH" in kernkit("exec", "/bin/true", env=bare, status=2).stderr
    kernkit("exec", "--no-slurm", "/bin/true", env=bare)
    kernkit("exec", "/bin/true", env=bare | {"KERNKIT_SLURM": "0"})


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("build --slurm-option debug", "'debug' is not an option of Slurm"),
        ("test --shards 2 --no-slurm", "--shards and --no-slurm do not go together"),
        ("build --slurm-option --clusters=far", "set SLURM_CLUSTERS instead"),
        ("test --shards 0", "--shards must be a whole number from 1 to 1000"),
        ("test --shards 2 -- --rerun-failed", "--rerun-failed does not go with --shards"),
        ("profile --shards 2 -- make", "--shards is for a CMake project"),
        ("--on-node whole /nowhere -- exec true", "the compute node cannot enter /nowhere"),
    ],
)
def test_wrong_usage_is_refused_before_any_job(arguments, message):
    assert message in kernkit(*arguments.split(), env={"PATH": "/nowhere"}, status=2).stderr


def test_a_build_folder_is_locked_through_a_file_as_nfs_needs():
    write("CMakeLists.txt", PROJECT)
    kernkit("build")
    with open("build/.kernkit-lock", "r+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another kernkit is using" in kernkit("clean", status=2).stderr


# --- One job


@pytest.mark.slow
def test_a_command_runs_on_a_node_with_its_streams_folder_and_status(cluster, monkeypatch):
    Path("a folder").mkdir()
    script = 'echo $SLURMD_NODENAME "$PWD" $WORD; cat; echo oops >&2; exit 3'
    arguments = ["--slurm-option=--nodelist=n2", "-e", "WORD", "sh", "-c", script]
    hostile = {"WORD": "w", "SLURM_EXPORT_ENV": "NONE", "SQUEUE_PARTITION": "closed"}
    result = kernkit("exec", *arguments, cwd="a folder", input="in\0put", env=hostile, status=3)
    assert result.stdout == f"n2 {Path.cwd()}/a folder w\nin\0put" and "oops\n" in result.stderr
    printed = kernkit("exec", "--slurm", "--format=json", "false", status=1).stdout
    assert validated("workspace.json#/$defs/exec", printed)["status"] == 1


@pytest.mark.slow
def test_a_shell_gets_a_terminal(cluster):
    master, slave = pty.openpty()
    command = ["setsid", "--ctty", "--wait", KERNKIT, "shell", "--slurm"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], slave)
    shell = subprocess.Popen(command, env=os.environ | {"SHELL": "sh", "PS1": "ready"}, **streams)
    shown = b""
    while b"ready" not in shown:
        shown += os.read(master, 1000)
    os.write(master, b'test -t 1 && test "$SLURMD_NODENAME" && exit 7; exit 1\n')
    assert shell.wait(60) == 7
    os.close(master), os.close(slave)


@pytest.mark.slow
def test_a_table_needs_consent_for_its_very_options(cluster):
    prolog = write("prolog", "#!/bin/sh\ntouch prolog-ran\n").absolute()
    prolog.chmod(0o755)
    write("kernkit.toml", f'[slurm]\noptions = ["--prolog={prolog}"]\n')
    before = cluster.jobs()
    for arguments in [["exec", "true"], ["build", "--slurm"], ["test", "--shards=2"]]:
        assert f"`srun --prolog={prolog}`" in kernkit(*arguments, status=2).stderr
    assert set(cluster.jobs()) <= set(before) and not os.path.exists("prolog-ran")
    kernkit("exec", "--allow", "true")
    assert kernkit("exec", "printenv", "SLURM_JOB_PARTITION").stdout == "main\n"
    write("kernkit.toml", '[slurm]\npartition = "urgent"\n')
    assert "`srun --partition=urgent`" in kernkit("exec", "true", status=2).stderr


@pytest.mark.slow
def test_a_refused_job_is_kernkits_failure_and_reaches_junit(cluster):
    write("r.xml", '<testsuites><testcase name="old"/></testsuites>')
    options = ["--slurm-option=--partition=nope", "--junit=r.xml", "--format=json"]
    result = kernkit("test", *options, status=2)
    assert "invalid partition" in result.stderr
    assert validated("error", result.stdout)["error"]["message"] == "srun could not start the job"
    assert '<failure message="srun could not start the job"' in text_of("r.xml")


@pytest.mark.slow
def test_inside_an_allocation_it_runs_a_step_even_from_another_step(cluster):
    write("kernkit.toml", '[slurm]\npartition = "closed"\n')
    script = f'echo $SLURM_JOB_ID.1; {KERNKIT} exec sh -c "echo \\$SLURM_JOB_ID.\\$SLURM_STEP_ID"'
    expected, found = run("srun", "sh", "-c", script, input="").stdout.split()
    assert found == expected


@pytest.mark.slow
def test_a_step_is_not_lost_with_another_task_of_its_array(cluster):
    script = f"{KERNKIT} exec --slurm sh -c 'echo noise >&2'; echo $? > status"
    options = ["--parsable", "--hold", "--array=1-2", "--output=/dev/null", f"--wrap={script}"]
    job = cluster.client("sbatch", *options).strip()
    cluster.client("scontrol", "update", f"JobId={job}_1", "Comment=a job of its own")
    cluster.client("scancel", f"{job}_1")
    cluster.client("scontrol", "release", f"{job}_2")
    assert wait_until(lambda: text_of("status")) == "0\n"


@pytest.mark.slow
def test_a_wait_is_shown_with_its_reason_and_an_interrupt_ends_it(cluster):
    process = start("exec", "--slurm-option=--partition=closed", "true")
    wait_until(lambda: "is waiting: the partition is down" in text_of("errors"))
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT and not cluster.jobs("pending,running")


def kill_tree(pid):
    """Stopped first, so that none of them can clean up after another."""
    tree = [pid]
    for member in tree:
        os.kill(member, signal.SIGSTOP)
        tree += map(int, run("pgrep", "-P", member, status=None).stdout.split())
    for member in reversed(tree):
        os.kill(member, signal.SIGKILL)


STOPS = {
    "interrupt": (lambda pid: os.killpg(pid, signal.SIGINT), -signal.SIGINT),
    "terminate": (lambda pid: os.kill(pid, signal.SIGTERM), 128 + signal.SIGTERM),
    "kill": (lambda pid: os.kill(pid, signal.SIGKILL), -signal.SIGKILL),
    "kill with srun": (kill_tree, -signal.SIGKILL),
}


@pytest.mark.slow
@pytest.mark.parametrize("how", STOPS)
def test_stopping_kernkit_leaves_no_job(cluster, how):
    stop, status = STOPS[how]
    process = start("exec", "--slurm", "sh", "-c", STAY, start_new_session=True)
    started_node()
    stop(process.pid)
    assert process.wait() == status
    wait_until(lambda: not cluster.active_jobs())


@pytest.mark.slow
def test_killing_kernkit_ends_its_step_and_keeps_the_allocation(cluster):
    job = cluster.client("sbatch", "--parsable", "--output=/dev/null", "--wrap=sleep 200").strip()
    wait_until(lambda: cluster.jobs("running"))
    process = start("exec", "--slurm", "sh", "-c", STAY, env=os.environ | {"SLURM_JOB_ID": job})
    started_node()
    kill_tree(process.pid)
    process.wait()
    wait_until(lambda: "kernkit" not in cluster.client("squeue", "--steps", "--format=%j"))
    assert cluster.jobs("running") == [job]


@pytest.mark.slow
@pytest.mark.parametrize(
    "stop, words",
    [
        (fail_node, "ended with a node failure"),
        (preempt, "was preempted"),
        (end_time, "reached its time limit"),
        (cancel, "was cancelled"),
    ],
)
def test_a_job_that_slurm_stops_is_named_and_never_a_success(cluster, stop, words):
    process = start("exec", "--slurm", "--format=json", "sh", "-c", STAY)
    node = started_node()
    (job,) = cluster.jobs("running")
    stop(cluster, node)
    error = validated("error", process.communicate()[0])["error"]
    assert error["message"] == f"Slurm job {job} {words} on {node}" and process.returncode == 2


@pytest.mark.slow
def test_a_step_on_a_dead_node_fails_though_its_allocation_goes_on(cluster):
    options = ["--parsable", "--nodes=2", "--no-kill", "--output=/dev/null", "--wrap=sleep 200"]
    job = cluster.client("sbatch", *options).strip()
    wait_until(lambda: cluster.jobs("running"))
    env = os.environ | {"SLURM_JOB_ID": job}
    process = start("exec", "--slurm-option=-wn2", "sh", "-c", STAY, env=env)
    fail_node(cluster, started_node())
    assert process.wait() == 2 and "ended with a node failure" in text_of("errors")


@pytest.mark.slow
def test_a_dead_node_is_no_success_while_squeue_gives_no_answer(cluster):
    env = os.environ | stand_in("squeue", "false")
    process = start("exec", "--slurm", "sh", "-c", STAY, env=env)
    fail_node(cluster, started_node())
    assert process.wait() == 2 and "ended with a node failure" in text_of("errors")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--slurm", pytest.param("--shards=2", marks=pytest.mark.full)])
def test_a_kernkit_that_dies_on_its_node_leaves_an_error_and_no_earlier_pass(cluster, how):
    write("r.xml", '<testsuites><testcase name="old"/></testsuites>')
    prolog = write("prolog", "#!/bin/sh\nexit 1\n").absolute()
    prolog.chmod(0o755)
    options = [how, f"--slurm-option=--task-prolog={prolog}", "--junit=r.xml"]
    kernkit("test", *options, status=1)
    assert "<failure" in text_of("r.xml") and "old" not in text_of("r.xml")
    printed = kernkit("test", *options, "--format=json", status=2).stdout
    assert "with status 1 and no result" in validated("error", printed)["error"]["message"]


@pytest.mark.slow
def test_the_build_is_for_the_gpu_of_the_node_that_it_gets(cluster):
    for node, version in [("n1", 90010), ("n2", 90402)]:
        write(cluster.folder / node / "dev/kfd", "")
        path = cluster.folder / node / "sys/class/kfd/kfd/topology/nodes/1/properties"
        write(path, f"gfx_target_version {version}\n")
    write("CMakeLists.txt", PROJECT + 'message(STATUS "for <${GPU_TARGETS}>")\n')
    assert "for <>" in kernkit("build").stdout
    assert "for <gfx90a>" in kernkit("build", "--slurm-option=-wn1").stdout
    assert "for <gfx942>" in kernkit("build", "--slurm-option=-wn2").stdout
    assert "for <" not in kernkit("build", "--slurm-option=-wn2").stdout + kernkit("build").stdout


@pytest.mark.slow
def test_an_assistant_uses_the_table_but_cannot_change_where_it_runs(cluster):
    write("kernkit.toml", "[slurm]\n")
    write("main.c", "int main(void) { return 0; }\n")
    write_tests(on_node='test "$SLURMD_NODENAME"', more=PROGRAM)
    with serving() as client:
        tools = client.listed().values()
        offered = {name for tool in tools for name in tool["inputSchema"]["properties"]}
        assert not [name for name in offered if "slurm" in name or name in ["shards", "retry"]]
        assert "asks to submit jobs" in client.refusal("test")
        kernkit("exec", "--allow", "true")
        assert statuses(client.call("test")) == {"on_node": "passed"}
        assert units_of(client.call("profile")) == ["main.c"]
        assert client.call("fix_write", patch="a.patch")["written"] == ["a.patch"]


@pytest.mark.slow
def test_doctor_tries_the_table_and_runs_no_job(cluster):
    def check(*arguments, **options):
        printed = kernkit("doctor", "--format=json", *arguments, **options).stdout
        return by_name(validated("workspace.json#/$defs/doctor", printed)["checks"])["Slurm"]

    before = cluster.jobs()
    assert check()["status"] == "note"
    write("kernkit.toml", '[slurm]\npartition = "nope"\n')
    assert "--allow" in check(status=1)["fix"]
    assert "Invalid partition" in check("--allow", status=1)["detail"]
    write("kernkit.toml", '[slurm]\npartition = "urgent"\n')
    assert "in partition urgent" in check("--allow")["detail"]
    assert "srun is not on PATH" in check(env={"PATH": "/nowhere"}, status=1)["fix"]
    assert set(cluster.jobs()) <= set(before)


# --- Tests in shards


@pytest.mark.slow
def test_shards_run_each_test_once_and_give_one_result(cluster):
    skips = "set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)\n"
    write_tests("a", "left_out", "b", bad="echo wrong sum; exit 1", skipped="exit 77", more=skips)
    result = result_of("--shards=2", "--junit=r.xml", "--", "-E", "left_out", status=8)
    assert statuses(result) == {"a": "passed", "b": "passed", "bad": "failed", "skipped": "skipped"}
    assert result["tests"][0]["output"] == "wrong sum\n"
    assert take_shards() == [["a", "bad"], ["b", "skipped"]]
    assert 'tests="4" failures="1" errors="0" skipped="1"' in text_of("r.xml")
    log = kernkit("logs").stdout
    assert "[shard 1] wrong sum" in log and "[shard 2] " in log
    assert "none matches" in kernkit("test", "--shards=2", "--filter=zzz", status=2).stderr


@pytest.mark.slow
def test_shards_follow_the_last_durations_and_keep_related_tests_together(cluster):
    properties = {
        "up": "FIXTURES_SETUP f",
        "user1 user2": "FIXTURES_REQUIRED f",
        "lock1 lock2": "RESOURCE_LOCK file",
        "then": "DEPENDS first",
    }
    more = "".join(f"set_tests_properties({a} PROPERTIES {b})\n" for a, b in properties.items())
    write_tests("up", "user1", "user2", "lock1", "lock2", "first", "then", "long", more=more)
    kernkit("test")
    os.remove("ran")
    durations = json.loads(text_of("build/.kernkit-durations"))
    assert len(durations) == 8
    write("build/.kernkit-durations", json.dumps(durations | {"long": 3600 * 10**6}))
    kernkit("test", "--shards=2", "--filter=user|lo")
    assert take_shards() == [["lock1", "lock2", "up", "user1", "user2"], ["long"]]
    kernkit("test", "--shards=5", "--filter=first|then|lock")
    assert take_shards() == [["first", "then"], ["lock1", "lock2"]]


@pytest.mark.slow
def test_a_build_that_fails_submits_no_shards(cluster):
    write_tests("a", more="add_custom_target(broken ALL COMMAND false)\n")
    result = result_of("--shards=2", "--junit=r.xml", status=1)
    assert result["step"] == "build" and 'name="build"' in text_of("r.xml")
    assert not os.path.exists("ran")


@pytest.mark.slow
@pytest.mark.parametrize(
    "stop, words",
    [(fail_node, "node failure"), pytest.param(preempt, "was preempted", marks=pytest.mark.full)],
)
def test_a_lost_shard_fails_the_run_and_a_retry_runs_only_that(cluster, stop, words):
    write("main.c", "int main(void) { return 0; }\n")
    write_tests("quick", stuck=f"test -e started && exit; {STAY}", more=PROGRAM)
    process = start("test", "--shards=2", "--junit=r.xml")
    node = started_node()
    wait_until(lambda: "100% tests passed" in process.stdout.readline())
    stop(cluster, node)
    assert "1 passed, 1 failed" in process.communicate()[0] and process.returncode == 2
    assert "shard 2 was lost" in text_of("errors") and f"{words} on {node}" in text_of("errors")
    assert "not run: stuck" in text_of("r.xml")
    os.remove("ran")
    assert "other arguments" in kernkit("test", "--retry", "quick", status=2).stderr
    assert statuses(result_of("--retry")) == {"quick": "passed", "stuck": "passed"}
    assert take_shards() == [["stuck"]]
    os.utime("build/program")
    assert "program has changed" in kernkit("test", "--retry", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_kernkit_leaves_no_shard_running_or_waiting(cluster, number, status):
    write_tests(a=STAY, b=STAY, c=STAY)
    process = start("test", "--shards=3")
    wait_until(lambda: text_of("ran").count("\n") == 2 and "is waiting" in text_of("errors"))
    assert "another kernkit is running shards" in kernkit("test", "--retry", status=2).stderr
    process.send_signal(number)
    assert process.wait() == status
    wait_until(lambda: not cluster.active_jobs())


@pytest.mark.slow
def test_a_shard_left_from_another_run_gives_no_result_to_this_one(cluster):
    write_tests("a")
    kernkit("test", "--shards=1", env=stand_in("sbatch", "false"), status=2)
    left = ["--on-node", "shard", Path.cwd(), "--", "test", "--shards=1", "-e", "MODE=old"]
    assert "other arguments" in kernkit(*left, env={"SLURM_ARRAY_TASK_ID": "1"}, status=2).stderr
    assert not os.path.exists("ran")


# --- Profiles in shards

BUILD = """cmake_minimum_required(VERSION 3.21)
project(p C)
add_executable(tool tool.c)
add_custom_command(OUTPUT made.h COMMAND tool > made.h DEPENDS tool)
add_library(parts "a $ b.c" c.c made.h)
target_include_directories(parts PRIVATE ${CMAKE_BINARY_DIR})
add_executable(program main.c)
target_link_libraries(program parts)
add_executable(unwanted EXCLUDE_FROM_ALL tool.c)
"""
UNITS = ["a $ b.c", "c.c", "main.c", "tool.c"]


def units_of(report):
    return sorted(Path(name).name for name in names(report["units"]))


def write_build(more=""):
    write("CMakeLists.txt", BUILD + more)
    write("tool.c", '#include <stdio.h>\nint main(void) { puts("#define MADE 4"); }\n')
    write("a $ b.c", '#include "made.h"\nint a(void) { return MADE; }\n')
    write("c.c", "int c(void) { return 1; }\n")
    write("main.c", "int a(void), c(void);\nint main(void) { return a() + c(); }\n")


@pytest.mark.slow
def test_a_sharded_profile_is_of_the_whole_build_and_leaves_the_sources(cluster):
    write_build("configure_file(c.c ${CMAKE_SOURCE_DIR}/copy.h COPYONLY)\n")
    write("main.c", '#define c other\n#include "copy.h"\n#undef c\n' + text_of("main.c"))
    report = profile("--shards=2", "--save=build.db")
    assert units_of(report) == UNITS and not os.path.exists("copy.h")
    assert set(rules(report)) <= {"several-schedules", "no-detail"}
    run(".kernkit/profile/build/program", status=5)
    parts = {path.parts[-3] for path in Path(".kernkit/profile/traces").glob("*/*/command.json")}
    assert parts == {"prepare", "shard-1", "shard-2", "links"}
    saved = json.loads(kernkit("analyze", "build.db", "--format=json").stdout)
    assert saved["totals"] == report["totals"]


@pytest.mark.slow
def test_a_profile_that_lost_a_shard_says_so_until_a_retry(cluster):
    stay = f"case $* in *main.c) cd '{Path.cwd().parent}'; test -e started || {{ {STAY}; }} esac"
    write("launch", f'#!/bin/sh\n({stay})\nexec "$@"\n').chmod(0o755)
    write_build("set_target_properties(program PROPERTIES C_COMPILER_LAUNCHER ../../../launch)\n")
    process = start("profile", "--shards=3", "--format=json")
    cancel(cluster, started_node("../started"))
    report = validated("analyze", process.communicate()[0])
    assert process.returncode == 2 and "shard 3 was lost" in text_of("errors")
    assert "build-interrupted" in rules(report) and "main.c" not in units_of(report)
    kept = {path: path.stat().st_mtime_ns for path in Path(".kernkit").rglob("command.json")}
    report = profile("--retry")
    assert units_of(report) == UNITS and "build-interrupted" not in rules(report)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@pytest.mark.slow
def test_a_compile_that_fails_in_a_shard_fails_the_profile(cluster):
    write_build()
    write("c.c", "wrong\n")
    result = kernkit("profile", "--shards=2", "--format=json", status=1)
    assert "build-failed" in rules(json.loads(result.stdout)) and "c.c:1" in result.stderr


@pytest.mark.slow
def test_shards_that_compile_nothing_keep_the_last_profile(cluster):
    write("CMakeLists.txt", PROJECT + PROGRAM)
    write("main.c", "int main(void) { return 0; }\n")
    kernkit("profile")
    kernkit("profile", "--shards=2", env=stand_in("sbatch", "kill -9 $PPID"), status=-9)
    errors = kernkit("profile", "--retry", env=stand_in("sbatch", "true"), status=2).stderr
    assert "shard 1 was lost" in errors and "with --retry" not in errors
    assert units_of(json.loads(kernkit("analyze", "--format=json").stdout)) == ["main.c"]


@pytest.mark.slow
def test_a_secret_reaches_the_shards_whole_and_stays_in_cmakes_files(cluster):
    value = "s3cret-w0rd"
    note = "add_custom_command(TARGET program POST_BUILD COMMAND echo '$ENV{TOKEN}' > note)\n"
    write_tests(told="echo $TOKEN; exit 1", more=PROGRAM + note)
    write("main.c", "int main(void) { return 0; }\n")
    arguments, env = ["--shards=2", "-e", "TOKEN"], {"TOKEN": value}
    result = result_of(*arguments, "--junit=r.xml", env=env, status=8)
    assert result["tests"][0]["output"] == "${TOKEN}\n"
    kernkit("profile", *arguments, env=env)
    assert text_of(".kernkit/profile/build/note") == f"{value}\n"
    holders = run("grep", "-rlF", value, ".").stdout.split()
    assert {Path(path).name for path in holders} == {"build.ninja", "note"}


# --- In a container


@on_engines("apptainer", full=["docker"])
def test_the_nodes_run_tests_and_profiles_in_the_image(cluster, checkout):
    checkout.env |= cluster.env
    checkout.write("main.c", "int main(void) { return 0; }\n")
    checkout.write("other.c", "int other;\n")
    inside = "".join(f"add_test({name} test -d /.kernkit)\n" for name in "ab")
    checkout.write("CMakeLists.txt", PROJECT + PROGRAM + "add_library(other other.c)\n" + inside)
    result = checkout.json("test", "--shards=2")
    assert statuses(result) == {"a": "passed", "b": "passed"}
    report = json.loads(checkout.kernkit("profile", "--shards=2", "--format=json").stdout)
    assert units_of(report) == ["main.c", "other.c"]


@on_engines("apptainer")
def test_killing_kernkit_leaves_nothing_in_the_nodes_container(cluster, checkout):
    marker, (_, *command) = process_tree()
    process = checkout.popen("exec", "--slurm", *command, env=cluster.env)
    wait_until(lambda: len(marked(marker)) == 3)
    process.kill()
    process.wait()
    wait_until(lambda: not marked(marker) and not cluster.active_jobs())
