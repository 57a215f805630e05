"""What only a real process shows: terminals, pipes, locales and start-up."""

import json
import os
import pkgutil
import re
import subprocess
from contextlib import suppress
from importlib import import_module

import pytest
from typer.main import get_command

import sayso.cli
from sayso.cli import catalogue
from sayso.cli.app import app

needs_pty = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")


@needs_pty
def test_a_person_at_a_terminal_settles_a_dispute_as_the_owner(cli, dispute, spawn):
    dispute()
    ours, theirs = os.openpty()
    process = spawn("resolve", stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, b"2\n")
    screen = b""
    # Linux reports the end of a terminal's output as an error.
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as output:
        while chunk := output.read(4096):
            screen += chunk
    assert process.wait() == 0
    assert b"Settled 1 of 1" in screen
    fact = cli.json("facts", "get", "project/atlas", "deadline")
    assert (fact["value"], fact["trust"]) == ("April", 1)


@needs_pty
@pytest.mark.slow
def test_a_program_that_passes_on_its_keyboard_is_still_an_agent(spawn):
    ours, theirs = os.openpty()
    output, _ = spawn("status", "--json", stdin=theirs).communicate()
    os.close(ours)
    os.close(theirs)
    assert json.loads(output)["role"] == "agent"


def test_stored_text_is_neither_markup_nor_escape_codes(cli):
    text = "[red]x[/nothing] :smile: \x1b[2J \x9b31m \r \u202e"
    note = cli.json("remember", text, "--tag", "[/bold]")["memory"]["id"]
    cli("facts", "set", "a/[/b]", "key", text)
    for arguments in (["browse"], ["show", note], ["facts", "history", "a/[/b]", "key"]):
        shown = cli(*arguments).stdout
        assert "[red]x[/nothing] :smile:" in shown
        assert not re.search("[\x1b\x9b\r\u202e]", shown + cli(*arguments, "--json").stdout)
    assert cli.json("show", note)["text"] == text


@pytest.mark.slow
def test_text_is_utf_8_in_any_locale(spawn):
    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    process = spawn("remember", "-", env=ascii_only, stdin=subprocess.PIPE)
    output, _ = process.communicate("下周三在杭州开会".encode())
    assert "下周三在杭州开会" in output.decode()


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.slow
def test_a_closed_pipe_is_quiet(spawn, options):
    process = spawn("status", *options)
    process.stdout.close()
    assert process.stderr.read() == b""


def test_help_loads_nothing_heavy(spawn):
    output, imports = spawn("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    assert b"Examples:" in output
    assert b"sayso.cli.app" in imports
    heavy = rb"\| +(sqlalchemy|numpy|pydantic|rich|sayso\.core\.records|sayso\.cli\.notes)\b"
    assert not re.findall(heavy, imports)


def test_the_catalogue_has_every_command_of_every_module():
    modules = (each.name for each in pkgutil.iter_modules(sayso.cli.__path__))
    declared = {
        module: set(catalogue.commands_in(module))
        for module in modules
        if hasattr(import_module(f"sayso.cli.{module}"), "register")
    }
    assert declared == {module: set(names.split()) for module, names in catalogue.MODULES.items()}


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "'remember'" in cli("remembr", status=2).stderr


def test_help_starts_with_five_commands_and_names_each_of_the_others_once(cli):
    _, first, others = re.split("Start with:|More commands.*", cli("--help").stdout)
    first = [line.split()[0] for line in first.strip().splitlines()]
    assert first == ["remember", "search", "add", "connect", "serve"]
    others = re.findall(r"(?<=[ ,] )[a-z-]+(?=,|\n)", others.partition("Options:")[0])
    assert sorted(first + others) == sorted(get_command(app).commands)


def test_every_command_has_examples_and_the_shared_options(cli):
    def leaves(path, command):
        for name, child in getattr(command, "commands", {}).items():
            yield from leaves([*path, name], child)
        if not hasattr(command, "commands"):
            yield path, command

    shared = {"--store", "--tenant", "--project", "--agent", "--json"}
    for path, command in leaves([], get_command(app)):
        options = {name for parameter in command.params for name in parameter.opts}
        if path == ["hook"]:
            # It parses its own, so that no mistake in them can fail the tool that calls it.
            assert all(name in command.help for name in shared - {"--json"})
        else:
            assert shared <= options
        # A group by itself may do what its `list` does.
        assert f"sayso {' '.join(path)}".removesuffix(" list") in command.epilog, path
