"""Times `kernkit exec true` beside the engine's own `exec`, in the same running container or,
for Apptainer, from the same image."""

import os
import time
from statistics import median

import builds

TURNS = 40


def seconds(*command: object) -> float:
    start = time.perf_counter()
    builds.run(*command)
    return time.perf_counter() - start


def compare(_compiler: str, _runs: int, _only: str) -> None:
    """The engine and the image are those that KERNKIT_ENGINE and KERNKIT_IMAGE name. Give Apptainer
    the absolute path of a .sif or a sandbox."""
    (builds.SCRATCH / "kernkit.toml").write_text("")
    os.chdir(builds.SCRATCH)
    status = builds.kernkit_json("start")
    if status["engine"] == "native":
        raise SystemExit("Set KERNKIT_IMAGE to an image that your engine has.")
    kernkit, engine = builds.BUILD / "kernkit", status["engine"]
    target = status["container"] or status["image"]
    try:
        turns = [
            (seconds(kernkit, "exec", "true"), seconds(engine, "exec", target, "true"))
            for _ in range(TURNS)
        ]
    finally:
        builds.run(kernkit, "clean", "--all")
    ours, theirs = (median(column) for column in zip(*turns))
    print(
        f"kernkit exec {ours * 1000:.0f} ms, {engine} exec {theirs * 1000:.0f} ms:"
        f" {ours / theirs:.2f} times"
    )
