"""`sayso signing`: the key that signs the journal."""

import sys
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.confirming import Yes, confirm
from sayso.cli.display import when
from sayso.cli.invocation import Invocation
from sayso.core.errors import Forbidden, InvalidInput
from sayso.core.signing_records import SigningKey, SigningStatus

_FILE = Option(metavar="PATH", help="Use the last key in this file, which is made if absent.")
_COMMAND = Option(metavar="COMMAND", help="Use the last key that this prints.")
_PASSPHRASE = Option("--to-passphrase", help="Ask for a passphrase, or read one from stdin.")
_KEYRING = Option("--to-keyring", help="Keep the new key in the OS keyring.")
_FOLDER = Option("--to-folder", help="Keep the new key in the store's own folder.")

_BEFORE_A_RESEAL = (
    "This accepts the store as it stands, with any change that was made outside Sayso. If its "
    "key cannot be found it gets a new one, and the old one stops working."
)


def register(app: typer.Typer) -> None:
    signing = group(app, "signing", status)
    command(signing)(rotate)
    command(signing)(reseal)


def status(run: Invocation) -> None:
    """Show the keys that sign the journal (owner).

    Examples:
      sayso signing
      sayso signing rotate
    """
    run.print(run.memory.signing.status(), _show_status)


def rotate(
    run: Invocation,
    to_file: Annotated[Path | None, _FILE] = None,
    to_command: Annotated[str | None, _COMMAND] = None,
    to_passphrase: Annotated[bool, _PASSPHRASE] = False,
    to_keyring: Annotated[bool, _KEYRING] = False,
    to_folder: Annotated[bool, _FOLDER] = False,
) -> None:
    """Change to a new signing key, while the store stays in use (owner).

    Sayso makes the key for a folder or the OS keyring. A variable, a file or a command must give
    the old key and then the new one. With a --to option, the new key is kept in another place.

    Examples:
      sayso signing rotate
      SAYSO_SIGNING_KEY=$OLD,$NEW sayso signing rotate
      sayso signing rotate --to-keyring
    """
    next_steps = {
        "set signing_key_file to that file": to_file is not None,
        "set signing_key_command to that command": to_command is not None,
        "set signing_passphrase to that passphrase": to_passphrase,
        "set signing_keyring to 1": to_keyring,
        "set none of the signing_ settings": to_folder,
    }
    chosen = [step for step, is_chosen in next_steps.items() if is_chosen]
    if not chosen:
        run.print(run.memory.signing.rotate(), _show_status)
        return
    from sayso.api.rekeying import rotate_to

    _require_owner(run, "rotate the signing key")
    result = rotate_to(
        run.settings,
        file=to_file,
        command=to_command,
        passphrase=_new_passphrase() if to_passphrase else None,
        keyring=to_keyring,
        folder=to_folder,
    )
    run.print(result, _show_status)
    terminal.remark(
        f"Wherever this store is opened, {chosen[0]}: with `sayso config`, or as a SAYSO_ "
        "variable. Then restart whatever has it open."
    )


def reseal(run: Invocation, yes: Yes = False) -> None:
    """Accept the store as it stands, after a lost key or a restored backup (owner).

    Every memory is kept. The reseal goes on the record, and `sayso verify` mentions it for good.

    Examples:
      sayso signing reseal
      SAYSO_SIGNING_KEY=$NEW sayso signing reseal --store postgresql://sayso@db/sayso
    """
    from sayso.api import rekeying

    _require_owner(run, "reseal a store")
    if not yes:
        terminal.remark(_BEFORE_A_RESEAL)
        confirm(f"Reseal {run.store_name}?")
    run.print(rekeying.reseal(run.settings), _show_status)
    terminal.remark("Check `sayso keys list`: a key that was planted before now would work.")


def show_keys(keys: list[SigningKey]) -> None:
    terminal.table(("Key", "State", "Since"), ((k.id, k.state, when(k.since)) for k in keys))


def _show_status(signing: SigningStatus) -> None:
    facts = {"Store": signing.store_id, "Kept in": signing.source, "Public key": signing.public_key}
    terminal.table(("", ""), facts.items())
    terminal.line()
    show_keys(signing.keys)


def _require_owner(run: Invocation, purpose: str) -> None:
    # A server is refused further on, with a better reason.
    if not (run.is_owner or run.is_remote):
        raise Forbidden(f"Only the owner may {purpose}.")


def _new_passphrase() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().removeprefix("\ufeff")
    passphrase = getpass("New passphrase: ")
    if getpass("Once more: ") != passphrase:
        raise InvalidInput("The two passphrases differ. Nothing was changed.")
    return passphrase
