"""A plain implementation of the figures in docs/build-time/analyze.md, to check kernkit against."""

from collections import defaultdict


def spans_of(events, kinds):
    """(start, end, detail) for each span. clang writes a header's end right after its begin."""
    found = []
    for index, event in enumerate(events):
        if event.get("name") in kinds and event["ph"] in "Xb":
            end = event["ts"] + event["dur"] if event["ph"] == "X" else events[index + 1]["ts"]
            found.append((event["ts"], end, event["args"]["detail"]))
    return found


def add_rows(rows, spans, row_of):
    """Adds to rows[name] = [count, total, self]."""
    enclosing = []
    for start, end, detail in sorted(spans, key=lambda span: (span[0], -span[1])):
        while enclosing and enclosing[-1][0] < end:
            enclosing.pop()
        name = row_of(detail)
        rows[name][0] += 1
        rows[name][1] += 0 if any(name == outer for _, outer in enclosing) else end - start
        rows[name][2] += end - start
        if enclosing:
            rows[enclosing[-1][1]][2] -= end - start
        enclosing.append((end, name))


def rows(traces, kinds, row_of=lambda detail: detail):
    result = defaultdict(lambda: [0, 0, 0])
    for events in traces:
        add_rows(result, spans_of(events, kinds), row_of)
    return dict(result)


def templates(traces, row_of=lambda detail: detail):
    return rows(traces, {"InstantiateClass", "InstantiateFunction"}, row_of)


def total(traces, name):
    return sum(event["dur"] for events in traces for event in events if event.get("name") == name)


def as_reported(report_rows):
    return {row["name"]: [row["count"], row["total_us"], row["self_us"]] for row in report_rows}
