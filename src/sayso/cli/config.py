"""`sayso config`. No secret is ever printed, nor any part of one."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

import typer
from typer import Argument

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput

Setting = Annotated[str, Argument(metavar="SETTING", help="Its name, as `sayso config` lists it.")]
ForStore = Annotated[str | None, arg.text_option("NAME", "Only for this named store.", "--for")]

_HIDDEN = "(set)"


def register(app: typer.Typer) -> None:
    settings = group(app, "config", list_settings)
    command(settings, "list")(list_settings)
    command(settings, "get")(get_setting)
    command(settings, "set")(set_setting)
    command(settings, "unset")(unset_setting)


def list_settings(run: Invocation) -> None:
    """Show each setting as it holds here, and who set it. Secrets are never shown.

    Examples:
      sayso config
      sayso config set llm ollama:llama3.2
    """
    from sayso.settings.values import SETTINGS

    run.print([_described(run, name) for name in SETTINGS], _show_settings)


def get_setting(run: Invocation, setting: Setting) -> None:
    """Print one setting as it holds here. Of a secret, it says only that it is set.

    Examples:
      sayso config get llm
    """
    described = _described(run, _known(setting))
    run.print(described, lambda _: terminal.line(_spelled(described["value"])))


def set_setting(
    run: Invocation,
    setting: Setting,
    value: Annotated[
        str | None, Argument(metavar="VALUE", help="Leave it out to be asked, or to use stdin.")
    ] = None,
    only: ForStore = None,
) -> None:
    """Save a setting for this user. Leave a key out, to keep it from your shell's history.

    Examples:
      sayso config set llm anthropic:claude-haiku-4-5
      sayso config set anthropic_key
      sayso config set model none --for scratch
    """
    from sayso.settings import saving
    from sayso.settings.user import read_user_settings
    from sayso.settings.values import variable

    name, alias = _known(setting), _alias(run, only)
    if alias:
        read_user_settings().named(alias)
    if value in (None, "-"):
        value = terminal.ask_secret(f"{name}:") if terminal.has_person() else arg.text_of("-")
    if not (value and value.strip()):
        raise InvalidInput(f"{name}: no value was given. `sayso config unset {name}` removes one.")
    check_choices({name: value})
    saving.set_values({name: value}, alias)
    if os.environ.get(variable(name)):
        terminal.warn(f"{variable(name)} is set here, and wins over what is saved.")
    if name.startswith("signing_") and not alias:
        terminal.warn("This holds for every store. To keep it to one, unset it and use --for NAME.")
    run.say({"name": name, "store": alias}, f"Saved {name}{f' for {alias}' if alias else ''}.")


def unset_setting(run: Invocation, setting: Setting, only: ForStore = None) -> None:
    """Remove a saved setting.

    Examples:
      sayso config unset llm
    """
    from sayso.settings import saving

    alias = _alias(run, only)
    # As typed first, so that a misspelling in the file can be removed too.
    was_set = saving.unset_values([setting], alias) or saving.unset_values([_known(setting)], alias)
    outcome = f"Removed {setting}." if was_set else f"{setting} was not saved."
    run.say({"name": setting, "store": alias, "removed": was_set}, outcome)


def check_choices(values: Mapping[str, Any]) -> None:
    """Refuse a model or a redaction that could never work, before it is saved."""
    from sayso.providers.endpoints import Purpose, checked_url, split_choice
    from sayso.providers.user_code import choose_redaction
    from sayso.settings import NO_MODEL, Settings
    from sayso.settings.values import PROVIDED, PYTHON_PREFIX

    purposes: tuple[Purpose, ...] = ("llm", "model")
    for purpose in purposes:
        choice = str(values.get(purpose) or NO_MODEL).strip()
        is_own = choice.lower() == NO_MODEL or choice.startswith(PYTHON_PREFIX)
        if not is_own and (purpose == "llm" or PROVIDED.fullmatch(choice)):
            split_choice(choice, purpose)
        if url := values.get(f"{purpose}_url"):
            checked_url(url.strip(), purpose)
    choose_redaction(Settings(store="", redact=values.get("redact", "").strip()))


def _known(setting: str) -> str:
    from sayso.settings.values import known_name

    try:
        return known_name(setting)
    except InvalidInput as error:
        raise InvalidInput(f"setting: {error}") from None


def _alias(run: Invocation, only: str | None) -> str | None:
    from sayso.settings.addresses import store_name

    if run.typed("store"):
        raise InvalidInput("store: to change a setting of one named store, give --for NAME")
    return None if only is None else f"@{store_name(only)}"


def _described(run: Invocation, name: str) -> dict[str, Any]:
    from sayso.settings import without_credentials
    from sayso.settings.values import SECRETS, SETTINGS, variable

    value, origin = getattr(run.settings, name), run.settings.origins.get(name)
    if name in ("tenant", "project") and getattr(run, name) is not None:
        value, origin = getattr(run, name), "argument" if run.typed(name) else variable(name)
    if name in SECRETS:
        value = value and _HIDDEN
    elif name == "store" or (name.endswith("_url") and value):
        value = without_credentials(value)
    elif name == "cache":
        value = str(value)
    meaning = SETTINGS[name].metadata["meaning"]
    return {"name": name, "value": value, "origin": origin, "meaning": meaning}


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _show_settings(settings: list[dict[str, Any]]) -> None:
    rows = (
        (
            each["name"],
            (_spelled(each["value"]) or "-", "bold" if each["origin"] else "dim"),
            each["origin"] or "",
            (each["meaning"], "dim"),
        )
        for each in settings
    )
    terminal.table(("Setting", "Value", "Set by", "Meaning"), rows)
