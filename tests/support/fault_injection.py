"""Ways to make things go wrong.

mishap.c does it at exact moments, so that no test depends on timing.
"""

import os
import signal
import subprocess
import time

import pytest

from support.hip_programs import IS_SANITIZED
from support.programs import BUILD, KERNKIT, run

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
# A number above 100,000 tries every one.
ALLOCATIONS_TRIED = int(os.environ.get("KERNKIT_TEST_ALLOCATIONS", 40))

own_allocator = pytest.mark.skipif(
    IS_SANITIZED, reason="a sanitizer has its own allocator, and reserves terabytes for it"
)


def mishap(*words):
    return {
        "LD_PRELOAD": str(BUILD / "tests/unit/libfault_injection.so"),
        "MISHAP": " ".join(map(str, words)),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def start(*words, env=None, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [KERNKIT, *words],
        env=os.environ | (env or {}),
        **streams | options,
    )


def finish(*words, **options):
    process = start(*words, **options)
    errors = process.communicate(timeout=120)[1]
    return process.returncode, errors


def unprivileged(*words, **options):
    """Root without its powers is held to a file's permissions as any owner is."""
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    return run(*powerless, KERNKIT, *words, **options)


def on_full_disk(folder, *words, status=2, free=0):
    """The folder is a full file system for one run, and afterwards holds what that held."""
    if subprocess.run(["unshare", "-rm", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("mounting a small file system needs user namespaces")
    script = f"""
        mv {folder} kept && mkdir {folder} && mount -t tmpfs -o size=1m none {folder} &&
        cp -a kept/. {folder} && rm -r kept || exit 99
        cat /dev/zero > {folder}/filler 2> /dev/null; truncate -s -{free} {folder}/filler
        "$@"; status=$?
        rm {folder}/filler; cp -a {folder} kept; exit $status"""
    result = run("unshare", "-rm", "sh", "-c", script, "-", KERNKIT, *words, status=status)
    os.replace("kept", folder)
    return result


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
