"""Made-up builds for `kernkit diff`, with simulated noise."""

import json
import random

from support.builds import S, function, header, write_pass
from support.programs import write


def write_command(folder, source, seconds, speed=1, **members):
    """The launcher's record, from a machine on which all work takes `speed` times as long."""
    record = {"schema": 1, "kind": "compile", "compiler": "cc", "compiler_version": "cc 1"}
    record |= {"directory": "/", "sources": [source], "output": f"{source}.o", "arguments": ["-c"]}
    record |= {"wall_us": round(seconds * S), "cpu_us": round(seconds * S), "start_us": 1}
    record |= {"calibration_us": round(1000 * speed), **members}
    write(f"{folder}/command.json", json.dumps({"kernkit_command": record}))


def write_end(folder, **members):
    build = {"schema": 1, "command": "make", "root": "/p", "wall_us": S, **members}
    write(f"{folder}/build.json", json.dumps({"kernkit_build": build}))


def write_gcc_build(folder, seconds, link=1, **members):
    for unit in range(4):
        write_command(f"{folder}/u{unit}", f"/p/u{unit}.cpp", seconds, **members)
    speed = members.get("speed", 1)
    write_command(f"{folder}/app", "", link * speed, speed, kind="link", sources=[], output="/app")
    write_end(folder)
    return folder


def write_build(
    folder,
    speeds=(1, 1, 1),
    extra=None,
    jitter=0,
    seed=0,
    root="/ci/1",
    family="lib::Tile",
    **record,
):
    """Three units of 20 s: 20 headers of 0.1 s, and 20 instantiations of `family` of 0.2 s."""
    chance = random.Random(seed)
    for unit, speed in enumerate(speeds):
        work = [(header, 0.1, f"{root}/inc/h{number}.h") for number in range(20)]
        work += [(function, 0.2, f"{family}<{number}>") for number in range(20)]
        work += (extra or {}).get(unit, [])
        events, now = [], 0
        for make, seconds, name in work:
            events.append(make(now, seconds * speed * chance.uniform(1 - jitter, 1 + jitter), name))
            now += events[-1][2] + 1e-5
        length = now + 14 * speed * chance.uniform(1 - jitter, 1 + jitter)
        source = f"{root}/src/u{unit}.cpp"
        write_pass(f"{folder}/u{unit}/host.json", length, *events, source=source, work=len(work))
        jobs = [{"source": source, "arch": "host", "trace": "host.json"}]
        write_command(f"{folder}/u{unit}", source, length, speed, jobs=jobs, **record)
    return folder


def changes(rows):
    return {(row["kind"], row["name"]): round(row["change_us"] / S, 1) for row in rows}


MORE_TILES = [(function, 0.2, f"lib::Tile<{number}>") for number in range(20, 35)]


def messages(result):
    return {item["rule"]: item["message"] for item in result["findings"]}
