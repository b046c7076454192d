"""Records of compiles with all their includes, as the launcher writes them, and made-up times."""

import os
import re
from pathlib import Path

from support.builds import S, header, write_pass
from support.compilers import clang
from support.programs import compact, run, write


def record(source, arch="host", flags=(), start=0, suffix=".o"):
    """A compile of 10 s, in which each header with "big" in its name takes 2 s."""
    root = Path.cwd()
    entered = run(clang(19), "-Ithird_party", "-xc++", "-MM", source).stdout
    entered = entered.replace("\\\n", "").split()[1:]
    files = list(dict.fromkeys(root / os.path.normpath(path) for path in entered))
    lines = ["kernkit headers 1", f"pass {arch} {files[0]}"]
    lines += [f"file {path}" for path in files[1:]]
    for number, path in enumerate(files):
        for line, text in enumerate(path.read_text().splitlines(), 1):
            for spelling in re.findall(r'# *include ([<"].*[>"])', text):
                places = [folder / spelling[1:-1] for folder in (path.parent, root / "third_party")]
                found = [files.index(place) for place in places if place in files]
                lines += [f"include {number} {to} {line} {spelling}" for to in found[:1]]
    folder = f"p/{source}"
    write(f"{folder}/headers.txt", "\n".join([*lines, "end\n"]))
    costly = [path for path in files if "big" in path.name]
    events = [header(2 * number, 2, str(path)) for number, path in enumerate(costly)]
    write_pass(f"{folder}/pass.json", 10, *events, source=str(files[0]))
    command = {"schema": 1, "kind": "compile", "compiler": "clang", "directory": str(root)}
    command |= {"output": f"{files[0]}{suffix}", "sources": [str(files[0])]}
    command |= {"arguments": list(flags)}
    command |= {"jobs": [{"source": str(files[0]), "arch": arch, "trace": "pass.json"}]}
    command |= {"start_us": 10**15 + start * S, "wall_us": 10 * S}
    write(f"{folder}/command.json", compact({"kernkit_command": command}))
