"""The MCP server's messages, in each revision of the protocol."""

import json
import signal

import pytest

from support.assistants import META, PREFIX, serving, through_sdk
from support.programs import kernkit, names, write

REVISIONS = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
READ_ONLY = {
    "analyze",
    "why",
    "whatif",
    "diff",
    "size",
    "logs",
    "status",
    "docs",
    "graph_advise",
    "graph_compare",
    "more",
}
RUNNING = {"profile", "fix", "configure", "build", "test", "start", "doctor", "graph_run"}
DESTRUCTIVE = {"analyze_write", "fix_write", "size_write", "docs_write", "merge", "clean", "stop"}
SLOW_PROJECT = """cmake_minimum_required(VERSION 3.19)
project(p C)
enable_testing()
add_executable(test_mma test_mma.c)
add_test(NAME test_mma COMMAND test_mma)
add_custom_target(first COMMAND sleep 0.4)
add_custom_target(endless COMMAND sleep 250 DEPENDS first COMMENT "Waiting for ever" USES_TERMINAL)
"""


def test_discovery_needs_no_handshake(own_folder):
    with serving() as client:
        result = client.request("server/discover")["result"]
        assert (result["supportedVersions"], result["capabilities"]) == (REVISIONS, {"tools": {}})
        assert str(own_folder) in result["instructions"] and "`fix`" in result["instructions"]
        for each in [result, client.request("tools/list")["result"]]:
            assert (each["resultType"], each["cacheScope"]) == ("complete", "private")
            assert each["ttlMs"] > 0
            assert each["_meta"][f"{PREFIX}serverInfo"]["name"] == "kernkit"


def test_a_stateless_request_must_name_a_revision_that_is_served():
    with serving() as client:
        future = META | {f"{PREFIX}protocolVersion": "2099-01-01"}
        error = client.request("tools/list", meta=future)["error"]
        assert (error["code"], error["data"]) == (
            -32022,
            {"supported": REVISIONS, "requested": "2099-01-01"},
        )
        for meta in [None, {f"{PREFIX}protocolVersion": "2026-07-28"}]:
            assert client.request("tools/list", meta=meta)["error"]["code"] == -32602
        for method in ["ping", "initialize", "resources/list"]:
            assert client.request(method)["error"]["code"] == -32601


@pytest.mark.parametrize(
    "wanted, agreed",
    [*zip(REVISIONS[1:], REVISIONS[1:]), ("2026-07-28", "2025-11-25"), ("1", "2025-11-25")],
)
def test_each_earlier_revision_gets_only_what_it_knows(wanted, agreed):
    with serving() as client:
        assert client.initialize(wanted)["protocolVersion"] == agreed
        assert client.request("ping", meta=None)["result"] == {}
        listed = client.request("tools/list", meta=None)["result"]
        result = client.request("tools/call", meta=None, name="status")["result"]
        assert list(listed) == ["tools"] and "resultType" not in result
        assert ("annotations" in listed["tools"][0]) == (agreed >= "2025-03-26")
        assert (
            ("outputSchema" in listed["tools"][0])
            == ("structuredContent" in result)
            == (agreed >= "2025-06-18")
        )
        assert json.loads(result["content"][0]["text"])["engine"] == "native"
        assert client.request("server/discover")["result"]["resultType"] == "complete"


def test_a_batch_is_answered_as_one_in_the_revision_that_has_them():
    batch = [
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": {"name": "status"}},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": "b", "method": "ping"},
    ]
    with serving() as client:
        client.initialize("2025-03-26")
        client.send(batch)
        assert {reply["id"] for reply in client.receive() if "result" in reply} == {"a", "b"}
        client.initialize("2025-06-18")
        client.send(batch)
        assert client.receive()["error"]["code"] == -32600


@pytest.mark.parametrize(
    "line, code",
    [
        ("{", -32700),
        ("[" * 5000, -32700),
        ('"' + "x" * 2**22 + '"', -32700),
        ("5", -32600),
        ('{"id": 1, "method": "ping"}', -32600),
        ('{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600),
        ('{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": 3}', -32600),
    ],
    ids=["cut", "deep", "long", "number", "no-version", "null-id", "bad-params"],
)
def test_a_bad_line_is_refused_and_the_next_is_served(line, code):
    with serving() as client:
        client.send(line)
        assert client.receive()["error"]["code"] == code
        client.send('\r\n{"jsonrpc": "2.0", "method": "notifications/unheard-of"}\r')
        assert "tools" in client.request("tools/list")["result"]


def test_json_that_jansson_rejects_gets_an_error_with_its_id():
    with serving() as client:
        for value in ["a\0b", "\ud800", 10**20]:
            assert (
                client.request("tools/call", name="why", arguments={"name": value})["error"]["code"]
                == -32700
            )


@pytest.mark.slow
def test_a_client_that_does_not_read_can_still_end_the_server():
    with serving() as client:
        for _ in range(5):
            client.begin("tools/list")
        client.receive()
        client.process.send_signal(signal.SIGTERM)
        client.process.wait()
        client.process.stdout.read()


def test_a_subscription_is_acknowledged_and_ends_with_the_server():
    with serving() as client:
        kept, dropped = (
            client.begin("subscriptions/listen", notifications={"toolsListChanged": True})
            for _ in "ab"
        )
        for number in [kept, dropped]:
            message = client.receive()
            assert message["method"] == "notifications/subscriptions/acknowledged"
            assert message["params"] == {
                "_meta": {f"{PREFIX}subscriptionId": number},
                "notifications": {},
            }
        client.cancel(dropped)
        client.request("server/discover")
        client.process.send_signal(signal.SIGTERM)
        assert client.receive()["result"]["_meta"][f"{PREFIX}subscriptionId"] == kept


def test_the_tools_have_hints_and_exec_must_be_allowed():
    for flags, more in [([], set()), (["--allow-exec"], {"exec"})]:
        with serving(*flags) as client:
            tools = client.listed()
            assert set(tools) == READ_ONLY | RUNNING | DESTRUCTIVE | more
            for hint, expected in [
                ("readOnlyHint", READ_ONLY),
                ("destructiveHint", DESTRUCTIVE | more),
            ]:
                assert {
                    name for name, tool in tools.items() if tool["annotations"][hint]
                } == expected
            for name in READ_ONLY:
                assert not {"output", "save", "timeline"} & set(
                    tools[name]["inputSchema"]["properties"]
                )
            reply = client.request("tools/call", name="exec", arguments={"command": ["true"]})
            assert "result" in reply if more else "--allow-exec" in reply["error"]["message"]


@pytest.mark.parametrize(
    "flags, message",
    [
        ([], "is not a project; name one with"),
        (["--root", "none"], "none is not one"),
        (["--root=.", "--allow-path=none"], "--allow-path takes a folder"),
        (["--max-result=1K"], "from 8K to 16M"),
    ],
)
def test_bad_server_options_are_explained(own_folder, flags, message):
    assert (
        message in kernkit("mcp", *flags, env={"HOME": str(own_folder)}, input="", status=2).stderr
    )


@pytest.mark.slow
@pytest.mark.parametrize("version", ["old", "new"])
def test_the_official_clients_can_do_the_work(version):
    write("CMakeLists.txt", SLOW_PROJECT)
    source = write("test_mma.c", "int main(void) { return 0; }\n").resolve()
    calls = [
        ("start", {}),
        ("build", {"targets": ["endless"]}, "Waiting for ever"),
        ("test", {"name": "test_mma"}),
        ("profile", {"targets": ["test_mma"]}),
        ("why", {"name": "test_mma.c", "kind": "unit"}),
        ("build", {"targets": ["test_nma"]}),
        ("bild", {}),
    ]
    seen = through_sdk(version, calls)
    start, cancelled, test, profile, why, mistyped, unknown = seen["results"]
    assert seen["revision"] == {"old": None, "new": "2026-07-28"}[version]
    assert (seen["server"]["name"], "`profile`" in seen["instructions"]) == ("kernkit", True)
    assert set(names(seen["tools"])) == READ_ONLY | RUNNING | DESTRUCTIVE
    assert start["structuredContent"]["state"] == "native"
    assert cancelled["wasCancelled"]
    assert test["structuredContent"]["totals"]["passed"] == 1
    assert names(profile["structuredContent"]["units"]) == [str(source)]
    assert not why["isError"] and "test_mma.c" in why["content"][0]["text"]
    assert mistyped["isError"] and "the nearest are test_mma" in mistyped["content"][0]["text"]
    assert "did you mean `build`" in unknown["thrown"]
    # Progress that was already on its way when the call was cancelled is the only thing allowed.
    assert [error for error in seen["errors"] if "progress" not in error] == []
