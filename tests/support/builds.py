"""Builds written by hand: ninja's files, and traces to go with them. Times are in seconds."""

from support.programs import compile_events, span, write, write_events

S = 1_000_000  # microseconds


def write_log(folder, steps, version=5):
    """Each step is (start, end, output)."""
    lines = [
        f"{round(start * 1000)}\t{round(end * 1000)}\t0\t{output}\t{number + 1:x}\n"
        for number, (start, end, output) in enumerate(steps)
    ]
    return write(f"{folder}/.ninja_log", f"# ninja log v{version}\n" + "".join(lines))


def write_manifest(folder, *edges):
    rules = "rule cc\n  command = cc $in\nrule link\n  command = ld $in\n"
    return write(f"{folder}/build.ninja", rules + "".join(f"build {edge}\n" for edge in edges))


def write_pass(path, seconds, *events, source=None, work=None):
    """`events` are (name, start, duration, detail). `work` is what clang's own totals count."""
    spans = [
        span(name, round(at * S), round(length * S), text) for name, at, length, text in events
    ]
    spans = compile_events(*spans, source=source, length=round(seconds * S))
    if work:
        spans += [
            {**span(f"Total {name}", 0, 1, tid=2), "args": {"count": work}}
            for name in ["InstantiateClass", "ParseClass"]
        ]
    return write_events(path, spans)


def header(start, duration, path):
    return ("Source", start, duration, path)


def function(start, duration, name):
    return ("InstantiateFunction", start, duration, name)


def type_(start, duration, name):
    return ("InstantiateClass", start, duration, name)


def code(start, duration, symbol):
    return ("OptFunction", start, duration, symbol)


def write_small_build(folder="b"):
    """a and b run together, and then c alone before the link. Only c has two devices."""
    write_manifest(
        folder, "a.o: cc a.cpp", "b.o: cc b.cpp", "c.o: cc c.cpp", "app: link a.o b.o c.o"
    )
    write_log(folder, [(0, 4, "a.o"), (0, 4, "b.o"), (4, 16, "c.o"), (16, 17, "app")])
    shared = [header(0, 1, "/p/shared.h"), header(0.25, 0.5, "/p/inner.h")]
    write_pass(f"{folder}/a.json", 4, *shared, function(1, 1, "f<int>"), source="a.cpp")
    write_pass(f"{folder}/b.json", 4, *shared, source="b.cpp")
    write_pass(f"{folder}/c.json", 2, function(0, 1, "f<char>"), source="c.cpp")
    write_pass(f"{folder}/c-gfx908.json", 6, function(0, 2, "f<char>"), source="c.cpp")
    write_pass(f"{folder}/c-gfx90a.json", 4, function(0, 2, "g<char>"), source="c.cpp")
    return folder
