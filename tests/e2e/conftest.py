import hypothesis
import pytest

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with none of the user's settings or caches."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    for name in [
        "CC",
        "CXX",
        "COLUMNS",
        "NO_COLOR",
        "CMAKE_GENERATOR",
        "MAKEFLAGS",
        "KERNKIT_DIR",
        "KERNKIT_GRANULARITY",
        "KERNKIT_TRACE_DIR",
        "KERNKIT_THREADS",
        "KERNKIT_JOBS",
    ]:
        monkeypatch.delenv(name, raising=False)
    return folder
