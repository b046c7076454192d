"""`exec` behaves like the command itself, on this machine and in each engine."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

from support.engines import USER, marked, on_engines, process_tree, wait_until

every_engine = on_engines("native", "docker", "podman", "apptainer", full=["remote"])
# Once connected, kernkit talks to the same supervisor in each engine.
native_and_container = on_engines("native", "docker", full=["podman", "apptainer", "remote"])
# The supervisor is the same code with and without a container.
any_engine = on_engines("native", full=["docker", "podman", "apptainer", "remote"])

SHOW = 'printf "[%s]" "$@"'


@native_and_container
def test_arguments_arrive_untouched(checkout):
    args = ["-i", "--help", "--engine", "--", "", "a b", "$HOME;*", "ü\n"]
    assert checkout.output("sh", "-c", SHOW, "sh", *args) == "".join(f"[{word}]" for word in args)


@every_engine
def test_the_folder_matches_and_the_files_are_the_users(checkout):
    checkout.write("deep/er/x", "")
    assert (
        checkout.output("sh", "-c", "pwd; touch made", cwd="deep/er", umask=0o027)
        == f"{checkout.root}/deep/er\n"
    )
    made = (checkout.root / "deep/er/made").stat()
    assert (made.st_uid, made.st_gid, made.st_mode & 0o777) == (USER.pw_uid, USER.pw_gid, 0o640)
    assert checkout.output("-w", "..", "pwd", cwd="deep/er") == f"{checkout.root}/deep\n"


@native_and_container
def test_the_three_streams_stay_apart_with_no_terminal(checkout):
    script = "cat; echo err >&2; for fd in 0 1 2; do test -t $fd && echo terminal; done; exit 7"
    result = checkout.kernkit("exec", "sh", "-c", script, input="in\n" * 100_000, status=7)
    assert result.stdout == "in\n" * 100_000 and result.stderr.endswith("err\n")


@native_and_container
@pytest.mark.parametrize(
    "command, status",
    [
        (["no-such-program"], 127),
        (["./kernkit.toml"], 126),
        (["sh", "-c", "kill -SEGV $$"], 139),
        (["sh", "-c", "exit 125"], 125),
    ],
)
def test_the_status_is_what_a_shell_gives(checkout, command, status):
    result = checkout.kernkit("exec", *command, status=status)
    assert result.stdout == "" and (len(command) > 1 or command[0] in result.stderr)


@every_engine
def test_home_and_the_passwd_entry_work(checkout):
    script = (
        "import os, pwd; open(os.path.expanduser('~/x'), 'w');"
        " print(pwd.getpwuid(os.getuid()).pw_name)"
    )
    expected = "root" if checkout.engine.name == "podman" else USER.pw_name
    assert checkout.output("python3", "-c", script) == f"{expected}\n"


@every_engine
def test_git_works_in_a_worktree(checkout):
    identity = ["-c", "user.name=n", "-c", "user.email=e@example.com"]
    for args in [
        ["init", "-q"],
        ["add", "."],
        [*identity, "commit", "-qm", "first"],
        ["worktree", "add", "-q", "../other"],
    ]:
        checkout.run("git", *args)
    script = "git status --short && git log --format=%s && git worktree list"
    text = checkout.output("sh", "-c", script, cwd="../other")
    assert text.startswith("first\n") and "prunable" not in text


@native_and_container
def test_the_environment_comes_from_the_file_and_then_the_user(checkout):
    checkout.write("kernkit.toml", '[workspace.env]\nA = "file"\nB = 2\n')
    text = checkout.output("-e", "A=flag", "-eC", "sh", "-c", "echo $A $B $C", env={"C": "passed"})
    assert text == "flag 2 passed\n"


@native_and_container
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_the_command_and_its_children(checkout, number):
    marker, args = process_tree()
    with checkout.popen(*args) as process:
        wait_until(lambda: len(marked(marker)) == 3)
        process.send_signal(number)
        assert process.wait(30) in (-number, 128 + number)
        wait_until(lambda: not marked(marker))


@pytest.mark.slow
@any_engine
@pytest.mark.parametrize(
    "trap, status", [("trap 'exit 0' TERM", 143), ("trap '' TERM", 137), ("trap 'exit 3' TERM", 3)]
)
def test_an_interrupted_command_never_looks_like_a_success(checkout, trap, status):
    marker, args = process_tree(trap)
    with checkout.popen(*args) as process:
        wait_until(lambda: len(marked(marker)) == 3)
        process.terminate()
        assert (process.wait(30), marked(marker)) == (status, [])


@on_engines("native", "docker", full=["podman", "remote"])
def test_what_a_finished_command_started_lives_on(checkout):
    checkout.output(
        "sh", "-c", "(while [ ! -e go ]; do sleep 0.05; done; touch done) >/dev/null 2>&1 &"
    )
    checkout.write("go", "")
    wait_until((checkout.root / "done").exists)


class Terminal:
    def __init__(self, checkout, *args, **options):
        checkout.kernkit("start")
        self.master, slave = pty.openpty()
        self.resize(24, 77)
        self.seen = ""
        options = {"stdin": slave, "stdout": slave, "stderr": slave, **options}
        self.process = checkout.popen(
            *args,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0),
            **options,
        )
        self.slave, self.settings = slave, termios.tcgetattr(slave)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        while text not in self.seen:
            assert select.select([self.master], [], [], 30)[0], self.seen
            self.seen += os.read(self.master, 4096).decode()
        self.seen = self.seen.split(text, 1)[1]


@on_engines("native", "docker", "podman", "apptainer", "remote")
def test_a_terminal_is_passed_on_and_left_as_it_was(checkout):
    script = "stty size </dev/tty; read line; echo got $line; stty size; echo err >&2"
    terminal = Terminal(checkout, "exec", "sh", "-c", script, stderr=subprocess.PIPE)
    terminal.expect("24 77\r\n")
    terminal.resize(30, 99)
    terminal.type("keys\r")
    terminal.expect("got keys\r\n30 99\r\n")
    assert (terminal.process.communicate(timeout=30)[1], terminal.process.returncode) == (
        "err\n",
        0,
    )
    assert termios.tcgetattr(terminal.slave)[3] & termios.ICANON


@native_and_container
@pytest.mark.parametrize("stdout", [None, subprocess.PIPE])
@pytest.mark.parametrize("trap", ["", "trap 'exit 0' INT"])
def test_ctrl_c_ends_the_command_and_its_children(checkout, stdout, trap):
    marker, args = process_tree(trap)
    terminal = Terminal(checkout, *args, **({"stdout": stdout} if stdout else {}))
    wait_until(lambda: len(marked(marker)) == 3)
    terminal.type("\x03")
    assert (terminal.process.wait(30), marked(marker)) == (-signal.SIGINT, [])


@on_engines("native")
def test_ctrl_c_counts_even_if_the_command_ends_before_kernkit_resumes(checkout):
    marker, args = process_tree("trap 'touch ended; exit 0' INT")
    terminal = Terminal(checkout, *args)
    wait_until(lambda: len(marked(marker)) == 3)
    terminal.process.send_signal(signal.SIGSTOP)
    os.waitpid(terminal.process.pid, os.WUNTRACED)
    terminal.type("\x03")
    wait_until((checkout.root / "ended").exists)
    time.sleep(0.2)
    terminal.process.send_signal(signal.SIGCONT)
    assert (terminal.process.wait(30), marked(marker)) == (-signal.SIGINT, [])


@native_and_container
def test_a_closed_terminal_ends_them_too(checkout):
    marker, args = process_tree()
    terminal = Terminal(checkout, *args)
    wait_until(lambda: len(marked(marker)) == 3)
    os.close(terminal.master)
    assert (terminal.process.wait(30), marked(marker)) == (129, [])


@native_and_container
def test_the_shell_has_job_control_and_survives_ctrl_c(checkout):
    terminal = Terminal(checkout, "shell", env={"SHELL": "/bin/bash"})
    marker, _ = process_tree()
    terminal.type(f"sleep {marker}\r")
    wait_until(lambda: marked(marker))
    terminal.type("\x03")
    wait_until(lambda: not marked(marker))
    terminal.type('echo "flags $- $((6 * 7))" | tr -d a-eg-km-z; exit 0\r')
    terminal.expect(" 42\r\n")
    assert terminal.process.wait(30) == 0


@native_and_container
def test_python_streams_live(checkout):
    with checkout.popen(
        "exec", "python3", "-c", "print('early'); import os; os.read(0, 1)", stdin=subprocess.PIPE
    ) as process:
        assert (
            select.select([process.stdout], [], [], 60)[0]
            and process.stdout.readline() == "early\n"
        )


REPORT = '#!/bin/sh\necho "[${PYTHONUNBUFFERED-unset}]"\n'


@any_engine
def test_python_is_recognised(checkout):
    for name in ["python3.12", "uv", "pytest", "torchrun", "tool", "python3-config"]:
        checkout.write(f"bin/{name}", REPORT, 0o755)
    checkout.write("script", "#!/usr/bin/env python3.12\n", 0o755)
    path = ["-e", f"PATH={checkout.root}/bin:/usr/bin"]
    for command, expected in {
        ("python3.12",): "1",
        (f"{checkout.root}/bin/python3.12",): "1",
        ("env", "A=1", "python3.12"): "1",
        ("uv", "run", "x"): "1",
        ("pytest",): "1",
        ("torchrun",): "1",
        ("tool", "train.py"): "1",
        ("sh", "-c", "cd . && A=1 python3.12 -m x"): "1",
        ("bash", "-ec", "./script"): "1",
        ("./script",): "1",
        ("-e", "PYTHONUNBUFFERED=", "pytest"): "",
        ("tool", "python"): "unset",
        ("uv", "pip", "list"): "unset",
        ("python3-config",): "unset",
        ("sh", "-c", "tool python"): "unset",
    }.items():
        assert checkout.output(*path, *command) == f"[{expected}]\n", command
    assert checkout.output(*path, "pytest", env={"PYTHONUNBUFFERED": "0"}) == "[0]\n"
