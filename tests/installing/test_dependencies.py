"""What pyproject.toml declares is what the source imports, and nothing else."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

import sayso
from sayso.settings.installation import shell_line
from tests.outside import PROJECT

ABOUT = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]

# Packages that may be absent here, or that share their module with others, by that module.
_OF_EXTRAS = {
    "agents": "openai-agents",
    "langgraph": "langgraph",
    "pydantic_ai": "pydantic-ai-slim",
}
# Another package imports these for us, and does not require them itself.
_USED_INDIRECTLY = {"lxml", "python-multipart"}


def names(requirements):
    return {re.sub("[_.]", "-", re.match(r"[\w.-]+", each)[0].lower()) for each in requirements}


def imported_packages():
    modules = set()
    for file in (PROJECT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    known = packages_distributions()
    outside = modules - sys.stdlib_module_names - {"sayso"}
    return names(_OF_EXTRAS.get(each) or known.get(each, [each])[0] for each in outside)


def test_every_import_is_declared_and_every_dependency_is_used():
    extras = (each for extra in ABOUT["optional-dependencies"].values() for each in extra)
    assert imported_packages() | _USED_INDIRECTLY == names([*ABOUT["dependencies"], *extras])


def test_nothing_tells_a_user_to_fetch_sayso_by_name():
    by_name = re.compile(
        r"""(?:(?:pipx?|tool) install|uvx|uv add|pipx run)(?: -\S+)* ['"]?sayso\b(?! @)"""
    )
    places = (PROJECT / name for name in ("src", "docs", "examples", "plugins"))
    files = [file for place in places for kind in ("py", "md") for file in place.rglob(f"*.{kind}")]
    texts = {file: file.read_text("utf-8") for file in (PROJECT / "README.md", *files)}
    found = {file.name: by_name.findall(text) for file, text in texts.items()}
    assert {name: each for name, each in found.items() if each} == {}


def test_a_command_for_windows_means_the_same_in_each_of_its_shells():
    words = [r"C:\Users\Ada L\python.exe", "-m", "pip", "psycopg[binary]>=3.3", "a&b"]
    line = '"C:/Users/Ada L/python.exe" -m pip "psycopg[binary]>=3.3" "a&b"'
    assert shell_line(words, windows=True) == line
    for word in ('a"b', "$(date)", "%PATH%", "`date`"):
        with pytest.raises(sayso.InvalidInput, match="cannot be quoted"):
            shell_line([word], windows=True)
