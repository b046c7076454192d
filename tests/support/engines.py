"""Real container engines of the tests' own, and an ordinary user to run kernkit as.

The image is little more than links into /usr, which is mounted from this machine. That gives a
whole toolchain with no registry and no large tarball.
"""

import contextlib
import io
import json
import os
import pwd
import random
import shutil
import signal
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import pytest

from support.programs import KERNKIT, PRELOAD, SHIM, validated, need, run, write

IMAGE = "localhost/kernkit-test:usr"
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
USER = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
AS_USER = (
    {"user": USER.pw_uid, "group": USER.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}
)


def on_engines(*usual, full=()):
    """Runs a test on the `usual` engines, and under --full on the others too."""

    def case(name):
        marks = [] if name == "native" else [pytest.mark.slow]
        return pytest.param(name, marks=marks + ([pytest.mark.full] if name in full else []))

    cases = [case(name) for name in [*usual, *full]]
    return pytest.mark.parametrize("engine", cases, indirect=True)


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"still false after {seconds} s"
        time.sleep(0.02)
    return result


def marked(marker):
    """The processes with that argument, in any container."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if path.read_bytes() == f"sleep\0{marker}\0".encode() else []
        except OSError:
            pass
    return found


def process_tree(trap=""):
    """One child in the background, one in a session of its own, and one in front."""
    marker = f"600.{random.SystemRandom().randrange(10**9)}"
    script = f"{trap}\nsleep {marker} & setsid sleep {marker} & sleep {marker}; echo survived"
    return marker, ["exec", "sh", "-c", script]


def give_to_user(folder):
    for path in [folder, *Path(folder).rglob("*")]:
        os.chown(path, USER.pw_uid, USER.pw_gid, follow_symlinks=False)


def tarball(files=(), links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name in ["etc", "tmp", "usr"]:
            info = tarfile.TarInfo(name)
            info.type, info.mode = tarfile.DIRTYPE, 0o1777 if name == "tmp" else 0o755
            archive.addfile(info)
        for name, data in {"etc/passwd": b"root:x:0:0::/root:/bin/sh\n", **dict(files)}.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(data), 0o755
            archive.addfile(info, io.BytesIO(data))
        for name, target in dict(links).items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return content.getvalue()


USR_LINKS = {name: f"usr/{name}" for name in ["bin", "sbin", "lib", "lib64"]}


class Engine:
    def __init__(self, kind, folder):
        self.is_remote = kind == "remote"
        name = "docker" if self.is_remote else kind
        self.name, self.folder = name, folder
        self.projects = folder / "projects" if self.is_remote else folder
        self.on_its_machine = []  # runs a command where the daemon runs
        self.env = {
            "PATH": PATH,
            "HOME": str(folder / "home"),
            "KERNKIT_SYSROOT": str(folder / "none"),
        }
        for program in [KERNKIT, SHIM, PRELOAD]:
            shutil.copy(program, folder)
        for link in ["ck-docker", "ck-exec", "ck-build-analysis"]:
            (folder / link).symlink_to("kernkit")
        for part in ["home", "run"]:
            (folder / part).mkdir(mode=0o700)
        if name != "native":
            self.env |= {
                "KERNKIT_ENGINE": name,
                "KERNKIT_IMAGE": IMAGE,
                "KERNKIT_NETWORK": "none",
                "KERNKIT_MOUNTS": "/usr:ro,/etc/alternatives:ro",
            }

    def client(self, *args, **options):
        return run(
            self.name, *args, env=self.env, inherit=False, cwd=self.folder, **AS_USER, **options
        )

    def import_image(self, tag, content):
        """Returns its name for kernkit."""
        path = write(self.folder / "image.tar", content)
        if self.name != "apptainer":
            self.client("import", "--change", f"ENV PATH={PATH}", path, tag)
            return tag
        sandbox = self.folder / "images" / tag.split(":")[-1]
        for part in ["dev", "proc", "sys", "var/tmp"]:
            (sandbox / part).mkdir(parents=True, exist_ok=True)
        run("tar", "-xf", path, "-C", sandbox)
        give_to_user(sandbox.parent)
        self.client("build", "--force", f"{sandbox}.sif", sandbox)
        return f"{sandbox}.sif"

    def containers(self):
        return sorted(self.client("ps", "--all", "--format={{.Names}}").stdout.split())

    def remove_containers(self):
        if self.name in ["docker", "podman"] and (names := self.containers()):
            self.client("rm", "--force", *names)


@contextlib.contextmanager
def dockerd(engine):
    if os.getuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("dockerd needs root")
    folder = engine.folder / "daemon"
    settings = {
        "hosts": [f"unix://{folder}/socket"],
        "group": str(USER.pw_gid),
        "data-root": f"{folder}/data",
        "exec-root": f"{folder}/exec",
        "pidfile": f"{folder}/pid",
        "containerd": f"{folder}/containerd.sock",
        "bridge": "none",
        **dict.fromkeys(
            ["iptables", "ip6tables", "ip-forward", "ip-masq", "userland-proxy"], False
        ),
    }
    if " 20." in run(need("dockerd"), "--version").stdout:
        settings["deprecated-key-path"] = f"{folder}/key.json"
    # Left to itself, dockerd would use a containerd that is already running.
    own = f'version = 2\nroot = "{folder}/root"\nstate = "{folder}/state"\n'
    own += 'disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'
    own += f'[grpc]\naddress = "{folder}/containerd.sock"\n'
    commands = [
        [need("containerd"), "--config", write(folder / "containerd.toml", own)],
        ["dockerd", "--config-file", write(folder / "daemon.json", json.dumps(settings))],
    ]
    engine.env |= {
        "DOCKER_HOST": settings["hosts"][0],
        "DOCKER_CONFIG": str(engine.folder / "home/docker"),
    }
    with open(folder / "log", "w") as log, contextlib.ExitStack() as stack:
        for command, socket in zip(commands, ["containerd.sock", "socket"]):
            daemon = subprocess.Popen([*engine.on_its_machine, *command], stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
            wait_until(lambda: daemon.poll() is not None or (folder / socket).exists())
            assert daemon.poll() is None, (folder / "log").read_text()
        wait_until(lambda: engine.client("version", status=None).returncode == 0)
        yield
    if os.path.ismount(folder / "exec/netns/default"):
        run("umount", folder / "exec/netns/default")


@contextlib.contextmanager
def remote_dockerd(engine):
    """A daemon with a name and mounts of its own, as in a virtual machine. It has the folder
    `projects` through FUSE, which no socket crosses, and another folder at the path `unshared`."""
    if os.getuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("dockerd needs root")
    for part in ["projects", "unshared"]:
        (engine.folder / part).mkdir()
    give_to_user(engine.folder)
    script = (
        "echo far-away >/proc/sys/kernel/hostname && mount -t tmpfs none unshared && exec"
        f" {need('bindfs')} -f -o attr_timeout=0,entry_timeout=0,dev projects projects"
    )
    # With this on its PATH, dockerd accepts --gpus.
    write(engine.folder / "bin/nvidia-container-runtime-hook", "#!/bin/sh\n").chmod(0o755)
    with subprocess.Popen(
        ["unshare", "--mount", "--uts", "sh", "-c", script], cwd=engine.folder
    ) as machine:
        mounts = Path(f"/proc/{machine.pid}/mounts")
        try:
            wait_until(lambda: f"{engine.projects} fuse" in mounts.read_text())
            engine.on_its_machine = ["nsenter", f"--target={machine.pid}", "--mount", "--uts"]
            engine.on_its_machine += ["env", f"PATH={engine.folder}/bin:{PATH}"]
            with dockerd(engine):
                yield
        finally:
            machine.kill()


@contextlib.contextmanager
def apptainer(engine):
    """`./dev` installs it from conda-forge, where there is micromamba."""
    program = shutil.which("apptainer", path="/opt/kernkit-apptainer/bin")
    program = program or shutil.which(need("apptainer", optional=not shutil.which("micromamba")))
    engine.env["PATH"] = f"{PATH}:{Path(program).parent}"
    yield


@contextlib.contextmanager
def rootless_podman(engine):
    need("podman")
    need("runc")
    folder = engine.folder
    own = '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\n'
    storage = (
        f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/home/storage"\nrunroot ='
        f' "{folder}/run/storage"\n'
    )
    engine.env |= {
        "XDG_RUNTIME_DIR": str(folder / "run"),
        "CONTAINERS_CONF": str(write(folder / "containers.conf", own)),
        "CONTAINERS_STORAGE_CONF": str(write(folder / "storage.conf", storage)),
    }
    try:
        yield
    finally:
        for pause in (folder / "run").rglob("pause.pid"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pause.read_text()), signal.SIGKILL)


@contextlib.contextmanager
def started(name):
    """A running engine. Its folder has a short path, because socket addresses are short."""
    with tempfile.TemporaryDirectory(prefix="kk", dir="/tmp", ignore_cleanup_errors=True) as folder:
        engine = Engine(name, Path(folder))
        os.chmod(folder, 0o755)
        give_to_user(folder)
        services = {
            "docker": dockerd,
            "remote": remote_dockerd,
            "podman": rootless_podman,
            "apptainer": apptainer,
            "native": contextlib.nullcontext,
        }
        with services[name](engine):
            if name != "native":
                engine.env["KERNKIT_IMAGE"] = engine.import_image(IMAGE, tarball(links=USR_LINKS))
            yield engine


class Checkout:
    """A project of the user's. Its path has a space and a comma, which engines need quoted."""

    def __init__(self, engine):
        self.engine = engine
        self.outside = Path(tempfile.mkdtemp(dir=engine.projects))
        self.root = self.outside / "my project,1"
        self.env = engine.env | {"XDG_STATE_HOME": str(self.outside / "state")}
        self.write("kernkit.toml", "")

    def write(self, name, content, mode=0o644):
        path = write(self.root / name, content)
        path.chmod(mode)
        give_to_user(self.outside)
        return path

    def options(self, env=None, cwd=".", **options):
        changed = {
            key: value for key, value in (self.env | (env or {})).items() if value is not None
        }
        return {"env": changed, "cwd": self.root / cwd, **AS_USER, **options}

    def run(self, *args, **options):
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        return run(*args, inherit=False, **self.options(**options))

    def kernkit(self, *args, program="kernkit", **options):
        return self.run(self.engine.folder / program, *args, **options)

    def json(self, command, *args, **options):
        return validated(
            f"workspace.json#/$defs/{command}",
            self.kernkit(command, "--format=json", *args, **options).stdout,
        )

    def output(self, *command, **options):
        return self.kernkit("exec", *command, **options).stdout

    def popen(self, *args, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen([self.engine.folder / "kernkit", *args], **self.options(**options))
