"""Two MCP clients: one that sends raw JSON-RPC lines, and the official SDK's."""

import contextlib
import json
import subprocess
import threading

import jsonschema

from support.programs import KERNKIT, ROOT, validated, need, run

PREFIX = "io.modelcontextprotocol/"
META = {f"{PREFIX}protocolVersion": "2026-07-28", f"{PREFIX}clientCapabilities": {}}


class Client:
    def __init__(self, process):
        self.process, self.count, self.notifications, self.tools = process, 0, [], None

    def send(self, message):
        text = message if isinstance(message, str) else json.dumps(message)
        self.process.stdin.write(text + "\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def reply(self):
        while "method" in (message := self.receive()):
            self.notifications.append(message)
        return message

    def begin(self, method, meta=META, **params):
        self.count += 1
        params = {**params, "_meta": meta} if meta else params
        self.send({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params})
        return self.count

    def request(self, method, **params):
        number = self.begin(method, **params)
        reply = self.reply()
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", number)
        return reply

    def initialize(self, revision):
        identity = {"name": "test", "version": "1"}
        reply = self.request(
            "initialize", meta=None, protocolVersion=revision, capabilities={}, clientInfo=identity
        )
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return reply["result"]

    def cancel(self, number):
        self.send(
            {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
        )

    def listed(self):
        self.tools = self.tools or {
            tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]
        }
        return self.tools

    def result(self, tool, /, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)["result"]

    def call(self, tool, /, fails=False, **arguments):
        """Returns the structured result, checked against the tool's schemas and the text copy."""
        described = self.listed()[tool]
        jsonschema.validate(arguments, described["inputSchema"])
        result = self.result(tool, **arguments)
        assert result["isError"] == fails, result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        jsonschema.Draft202012Validator(described["outputSchema"]).validate(
            result["structuredContent"]
        )
        return result["structuredContent"]

    def refusal(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result["isError"] and "structuredContent" not in result, result
        return validated("error", result["content"][0]["text"])["error"]["message"]


@contextlib.contextmanager
def serving(*flags, checkout=None, status=0):
    """On exit, the server must stop by itself when its input closes, with no more output."""
    pipes = {name: subprocess.PIPE for name in ["stdin", "stdout", "stderr"]}
    process = (
        checkout.popen("mcp", *flags, **pipes)
        if checkout
        else subprocess.Popen([KERNKIT, "mcp", *flags], text=True, **pipes)
    )
    watchdog = threading.Timer(280, process.kill)
    watchdog.start()
    try:
        yield Client(process)
        assert (*process.communicate(), process.returncode) == ("", "", status)
    finally:
        watchdog.cancel()
        process.kill()
        process.wait()


def through_sdk(version, calls, *flags):
    """`calls` are (tool, arguments), plus optionally the progress message at which to cancel."""
    plan = {
        "server": {"command": KERNKIT, "args": ["mcp", *flags]},
        "calls": [dict(zip(["name", "arguments", "cancelAt"], call)) for call in calls],
    }
    script = ROOT / "tests/support/mcp_client.mjs"
    return json.loads(run(need("node"), script, version, json.dumps(plan)).stdout)
