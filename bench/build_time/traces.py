"""Builds the benchmark's traces by compiling the distribution's template libraries."""

import itertools
import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, NamedTuple

SOURCES = Path(__file__).parent / "corpus"
SCALARS = ["double", "float", "std::complex<double>", "std::complex<float>", "long double"]
KEYS = ["int", "float", "double", "unsigned short", "unsigned long"]
ITEMS = ["int", "double", "std::string", "char", "long"]


class Unit(NamedTuple):
    name: str
    flags: list[str]


def hip_flags() -> list[str]:
    bitcode = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/amdgcn/bitcode"
    flags = ["-x", "hip", "--offload-arch=gfx90a", "--rocm-path=/usr", "-mcode-object-version=4"]
    return flags + ([f"--rocm-device-lib-path={bitcode}"] if os.path.isdir(bitcode) else [])


def rounds() -> Iterator[list[Unit]]:
    """Ever more variants of the same mix, so that the corpus can stop at any size."""
    for level, (number, scalar) in itertools.product("32s1", enumerate(SCALARS)):
        common, suffix = ["-std=c++17", f"-O{level}", "-w"], f"{number}-O{level}"
        eigen = [*common, "-I/usr/include/eigen3", f"-DSCALAR={scalar}", f"{SOURCES}/eigen.cpp"]
        rocprim = [*common, *hip_flags(), f"-DKEY={KEYS[number]}", f"{SOURCES}/rocprim.hip"]
        yield [
            Unit(f"rocprim-{suffix}", rocprim),
            *(Unit(f"eigen{part}-{suffix}", [f"-DPART={part}", *eigen]) for part in range(4)),
            Unit(f"gmock-{suffix}", [*common, f"-DITEM={ITEMS[number]}", f"{SOURCES}/gmock.cpp"]),
        ]


def compile_unit(unit: Unit, compiler: str, shim: Path, folder: Path) -> None:
    """Leaves NAME.json and NAME-ARCH.json in `folder`, where any tool can find them."""
    scratch = folder.parent / "scratch" / unit.name
    scratch.mkdir(parents=True, exist_ok=True)
    settings = {"KERNKIT_TRACE_DIR": str(scratch), "KERNKIT_GRANULARITY": "1"}
    command = [str(shim), compiler, *unit.flags, "-c", "-o", str(scratch / "unit.o")]
    subprocess.run(command, env=os.environ | settings, check=True)
    for trace in sorted(scratch.glob("*/*.json")):
        if trace.name != "command.json":
            suffix = "" if trace.stem == "host" else f"-{trace.stem}"
            trace.replace(folder / f"{unit.name}{suffix}.json")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("*.json"))


def build(folder: Path, least_bytes: int, compiler: str, shim: Path) -> None:
    """Adds to what is in `folder` until that is large enough."""
    folder.mkdir(parents=True, exist_ok=True)
    for units in rounds():
        if size_of(folder) >= least_bytes:
            return
        print(f"Building the corpus: {size_of(folder) / 1e9:.2f} GB so far", file=sys.stderr)
        wanted = [unit for unit in units if not (folder / f"{unit.name}.json").exists()]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda unit: compile_unit(unit, compiler, shim, folder), wanted))
    if size_of(folder) < least_bytes:
        sys.exit(f"All variants together make only {size_of(folder) / 1e9:.1f} GB of traces.")
