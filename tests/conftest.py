import contextlib
import os
import signal

import hypothesis
import pytest

from support import engines

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")

# Under `nohup` or a script's `&` these are ignored, and every program under test would inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in [signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP]:
    signal.signal(number, signal.SIG_DFL)

# The tests may themselves run in a Slurm job, which kernkit and their own cluster must not see.
for variable in list(os.environ):
    if variable.startswith(("SLURM", "SRUN_", "SBATCH_", "SQUEUE_", "SINFO_", "SCANCEL_")):
        del os.environ[variable]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with none of the user's settings or caches."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    monkeypatch.setenv("KERNKIT_SYSROOT", str(tmp_path / "no-gpu"))
    ours = [name for name in os.environ if name.startswith("KERNKIT_")]
    for name in ["CC", "CXX", "COLUMNS", "NO_COLOR", "CMAKE_GENERATOR", "MAKEFLAGS", *ours]:
        if name not in ["KERNKIT_SYSROOT", "KERNKIT_CORPUS"]:
            monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(scope="session")
def engine_named():
    """Each engine is started when a test first needs it, and stopped after the last."""
    running = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if name not in running:
                running[name] = stack.enter_context(engines.started(name))
            return running[name]

        yield get


@pytest.fixture(params=["native", "docker", "podman"])
def engine(request, engine_named):
    return engine_named(request.param)


@pytest.fixture
def checkout(engine):
    yield engines.Checkout(engine)
    engine.remove_containers()


@pytest.fixture
def closed_pipe():
    reader, end = os.pipe()
    os.close(reader)
    yield end
    os.close(end)
