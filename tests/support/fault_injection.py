"""Runs kernkit with injected faults, without permissions, or on a full disk.

fault_injection.c causes its faults at exact moments, so that no test depends on timing.
"""

import os
import signal
import subprocess
import time

import pytest

from support.hip_programs import IS_SANITIZED
from support.programs import BUILD, KERNKIT, run

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
# How many of a run's allocations are made to fail, one at a time. Above 100,000, all are.
ALLOCATIONS_TRIED = int(os.environ.get("KERNKIT_TEST_ALLOCATIONS", 40))

not_sanitized = pytest.mark.skipif(
    IS_SANITIZED, reason="a sanitizer has its own allocator, and reserves terabytes for it"
)


def inject(*fault):
    """The environment for one of the faults that fault_injection.c lists."""
    return {
        "LD_PRELOAD": str(BUILD / "tests/unit/libfault_injection.so"),
        "INJECTED_FAULT": " ".join(map(str, fault)),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def start(*args, env=None, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [KERNKIT, *args],
        env=os.environ | (env or {}),
        **streams | options,
    )


def run_to_end(*args, **options):
    process = start(*args, **options)
    errors = process.communicate(timeout=120)[1]
    return process.returncode, errors


def unprivileged(*args, **options):
    """Drops root's capabilities, so that file permissions apply to it too."""
    wrapper = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    return run(*wrapper, KERNKIT, *args, **options)


def on_full_disk(folder, *args, status=2, free=0):
    """Makes the folder a full tmpfs for one run, and then copies its contents back."""
    if subprocess.run(["unshare", "-rm", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("mounting a small file system needs user namespaces")
    script = f"""
        mv {folder} kept && mkdir {folder} && mount -t tmpfs -o size=1m none {folder} &&
        cp -a kept/. {folder} && rm -r kept || exit 99
        cat /dev/zero > {folder}/filler 2> /dev/null; truncate -s -{free} {folder}/filler
        "$@"; status=$?
        rm {folder}/filler; cp -a {folder} kept; exit $status"""
    result = run("unshare", "-rm", "sh", "-c", script, "-", KERNKIT, *args, status=status)
    os.replace("kept", folder)
    return result


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
