"""`sayso stores`."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput

StoreName = Annotated[str, Argument(metavar="NAME", help="The store's name.")]


def register(app: typer.Typer) -> None:
    stores = group(app, "stores", list_stores)
    command(stores, "list")(list_stores)
    command(stores, "add")(add_store)
    command(stores, "use")(use_store)
    command(stores, "remove")(remove_store)


def list_stores(run: Invocation) -> None:
    """List the named stores. `--store @NAME` opens one.

    Examples:
      sayso stores
      sayso stores add team https://memory.example --token "$KEY"
    """
    from sayso.settings import without_credentials
    from sayso.settings.user import read_user_settings

    user = read_user_settings()
    stores = [
        {
            "name": f"@{name}",
            "store": without_credentials(values["store"]),
            "tenant": values.get("tenant"),
            "project": values.get("project"),
            "default": user.default_store == f"@{name}",
        }
        for name, values in sorted(user.stores.items())
        if "store" in values
    ]
    run.print(stores, _show_stores, empty="No named stores. Add one with `sayso stores add NAME`.")


def add_store(
    run: Invocation,
    name: StoreName,
    location: Annotated[
        str | None, Argument(metavar="FOLDER|URL", help="Default: a new one in your data folder.")
    ] = None,
    default: Annotated[bool, Option("--default", help="Make it your default store.")] = False,
) -> None:
    """Name a store. --tenant, --project and a server's --token are saved with it.

    Examples:
      sayso stores add scratch
      sayso stores add team https://memory.example --token "$KEY" --default
    """
    from sayso.cli.setting_up import try_store
    from sayso.settings import home, is_server, load_settings, save_store
    from sayso.settings.addresses import checked_address, store_name
    from sayso.settings.user import read_user_settings

    name = store_name(name)
    if "store" in read_user_settings().stores.get(name, {}):
        raise InvalidInput(f"name: @{name} exists. First run `sayso stores remove {name}`.")
    location = checked_address(location or run.typed("store") or str(home() / "stores" / name))
    place = {"tenant": run.typed("tenant"), "project": run.typed("project")}
    key = None
    # Another store is not opened yet, since its own settings, such as a signing key, come next.
    if run.typed("token") or (run.token and is_server(location)):
        key = try_store(load_settings(location), **place, token=run.token)
    alias = save_store(name, location, **place, key=key, default=default)
    run.say({"name": alias, "default": default}, f"Saved. Open it with --store {alias}.")


def use_store(run: Invocation, name: StoreName) -> None:
    """Make a named store your default. `sayso config unset store` goes back.

    Examples:
      sayso stores use team
    """
    from sayso.settings import saving
    from sayso.settings.addresses import store_name

    alias = f"@{store_name(name)}"
    saving.set_values({"store": alias})
    run.say({"name": alias}, f"{alias} is now the store wherever no binding names another.")


def remove_store(run: Invocation, name: StoreName) -> None:
    """Forget a store's name, settings and saved keys. Its memories stay where they are.

    Examples:
      sayso stores remove scratch
    """
    from sayso.settings import saving

    location = saving.remove_store(name)
    run.say({"store": location}, f"Forgotten. The store itself is still at {location}.")


def _show_stores(stores: list[dict[str, Any]]) -> None:
    columns = ("name", "store", "tenant", "project")
    rows = (
        (*(each[column] or "" for column in columns), "default" * each["default"])
        for each in stores
    )
    terminal.table((*map(str.title, columns), ""), rows)
