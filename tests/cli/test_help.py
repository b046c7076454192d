"""Help, the man page and the completions, in the real man and the real shells."""

import json
import re

import pytest

from support.programs import KERNKIT, ROOT, validated, kernkit, need, run, write

# Written out, so that removing a released command fails a test.
COMMANDS = (
    "profile,analyze,why,whatif,fix,diff,merge,size,configure,build,test,exec,shell,logs,clean,"
    "start,stop,status,doctor,docs,graph advise,graph compare,graph run,graph cc,mcp,completions,"
    "help"
).split(",")


@pytest.fixture(scope="module")
def table():
    commands = validated("help", kernkit("help", "--format", "json").stdout)["commands"]
    assert [command["name"] for command in commands] == COMMANDS
    return commands


@pytest.mark.parametrize(
    "args",
    [[], ["--help"], ["help", "profile"], ["analyze", "-h"], ["graph"], ["help", "graph", "run"]],
)
def test_help_leads_with_examples(args):
    text = kernkit(*args).stdout
    assert text.index("Examples:") < text.index("Usage:")


def test_the_version_is_one_line():
    assert re.fullmatch(r"kernkit \d+\.\d+\.\d+\n", kernkit("--version").stdout)


@pytest.mark.parametrize(
    "args, names",
    [
        (["--version"], []),
        (["why", "--help"], ["why"]),
        (["graph", "-h"], [c for c in COMMANDS if "graph " in c]),
    ],
)
def test_help_gives_json_however_it_is_asked_for(args, names):
    commands = validated("help", kernkit(*args, "--format=json").stdout)["commands"]
    assert [command["name"] for command in commands] == names


def test_the_full_help_is_one_compact_page():
    page = kernkit("help", "--all").stdout
    assert all(f"\nkernkit {name} " in page for name in COMMANDS)
    assert page.count("--top N") == 1, "shared options are listed once"
    assert len(page) < 21_000 and max(map(len, page.splitlines())) <= 100


def test_man_renders_the_page_without_warnings_or_typographic_characters():
    page = write("kernkit.1", kernkit("help", "--man").stdout)
    result = run(
        need("man"), "--warnings=w", "-l", page, env={"MANWIDTH": "100", "LC_ALL": "C.UTF-8"}
    )
    assert result.stderr == ""
    assert all(f"kernkit {name} " in result.stdout for name in COMMANDS)
    for pasted in ["-o, --output FILE", "CXX='kernkit graph cc'", "--allow-path ~/traces"]:
        assert pasted in result.stdout


def test_the_option_reference_is_current():
    generated = kernkit("help", "--markdown").stdout
    assert generated == (ROOT / "docs/options.md").read_text(), "regenerate it with `./dev docs`"


def test_every_option_in_an_example_exists(table):
    for command in table:
        known = {option["name"] for option in command["options"]}
        for example in command["examples"]:
            own = example["line"].split(" -- ")[0] if command["name"] != "exec" else ""
            assert set(re.findall(r" --([a-z-]+)", own)) <= known, example


BASH = """source <("$0" completions bash)
compopt() { echo "<$2>"; }
COMP_WORDS=(kernkit "$@") COMP_CWORD=$#
_kernkit && printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only in its line editor, so this types into one and notes what is offered.
ZSH = r"""zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'autoload -U compinit; compinit -u -D; source ./_kernkit
compadd() {
  if (( ${@[(I)-(O|A|D)]} )); then builtin compadd "$@"; return; fi
  local -a found; builtin compadd -O found "$@"; print -l -- $found >>offered; builtin compadd "$@"
}
finish() { print OVER$((6*7)); }; zle -N finish; bindkey "^F" finish; print READY$((6*7))'
zpty -r shell text '*READY42*'
zpty -w -n shell "kernkit $*"$'\t\x06'
zpty -r shell text '*OVER42*'
zpty -d shell
cat offered
"""


def offered(shell, args):
    if shell == "bash":
        return run("bash", "-c", BASH, KERNKIT, *args).stdout.split()
    write("_kernkit", kernkit("completions", shell).stdout)
    env = {"HOME": ".", "XDG_CONFIG_HOME": "config", "XDG_DATA_HOME": "data", "TERM": "xterm"}
    if shell == "zsh":
        write("offered", "")
        return run(need("zsh"), "-f", "-c", ZSH, "zsh", *args, env=env).stdout.split()
    script = (
        "function kernkit; end; source _kernkit; complete -C"
        f" {json.dumps(' '.join(['kernkit', *args]))}"
    )
    lines = run(need("fish"), "--no-config", "-c", script, env=env).stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize("shell", ["bash", pytest.param("zsh", marks=pytest.mark.slow), "fish"])
def test_the_shells_complete_commands_options_and_values(shell):
    write("trace.json", "")
    for args, expected in [
        (["wh"], {"why", "whatif"}),
        (["graph", "c"], {"compare", "cc"}),
        (["help", "doc"], {"docs", "doctor"}),
        (["graph", "run", "--no-c"], {"--no-check"}),
        (["why", "--kind", "fu"], {"function", "function_family"}),
        (["completions", "z"], {"zsh"}),
        (["analyze", "tr"], {"<default>" if shell == "bash" else "trace.json"}),
    ]:
        assert set(offered(shell, args)) == expected, args
