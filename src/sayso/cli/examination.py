"""The checks of `sayso doctor`. Each one tries the real thing, and none adds a memory."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sayso.api.handle import Sayso
from sayso.cli.display import counted
from sayso.cli.invocation import Invocation
from sayso.cli.upkeep import embed_all
from sayso.core.errors import Forbidden, SaysoError, Unauthenticated
from sayso.core.paging import pages
from sayso.opening import open_with
from sayso.providers.embedding import choose_model
from sayso.providers.language import choose_llm
from sayso.providers.user_code import choose_redaction
from sayso.settings import NO_MODEL, Settings, files, home, is_server, without_credentials
from sayso.settings.addresses import is_folder, is_unencrypted
from sayso.settings.binding import nearest_binding
from sayso.settings.values import MULTILINGUAL, PROVIDED, PYTHON_PREFIX
from sayso.stores import has_store, open_database

_LOW_DISK_BYTES = 200 * 2**20
_SAMPLE = "The ferry leaves at dawn."


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "skipped", "warning", "failed"]
    detail: str
    remedy: str | None = None


@dataclass(frozen=True)
class _Departure:
    vehicle: str


class Examination:
    def __init__(self, run: Invocation, *, fix: bool, quick: bool) -> None:
        self._run, self._fix, self._quick = run, fix, quick
        self._settings: Settings | None = None

    def checks(self) -> Iterator[Check]:
        try:
            settings = self._settings = self._run.settings
        except SaysoError as error:
            yield Check("settings", "failed", str(error), "Put that right, and run this again.")
            return
        origin = settings.origins.get("store", "default")
        yield Check("settings", "ok", f"The store is chosen by: {origin}.")
        yield from self._privacy("settings", files.secrets_file())
        if settings.binding is None and "store" in self._run.inherited:
            yield from _passed_over_binding()
        yield from _redaction(settings)
        # What is checked on its own must not keep the store from opening.
        bare = replace(settings, llm=None, redact=None, download=False)
        if is_server(settings.store):
            yield from self._server(bare)
        else:
            model = self._model(settings)
            yield model
            yield from self._store(replace(bare, model=NO_MODEL) if model.remedy else bare)
            yield Check("server", "skipped", "None is needed: the store is opened directly.")
        yield self._provider(settings)

    def places(self) -> dict[str, str]:
        places = {"program": str(Path(__file__).parents[1]), "python": sys.executable}
        if settings := self._settings:
            places["store"] = without_credentials(settings.store)
            places["model cache"] = str(settings.cache)
            if settings.binding:
                places["binding"] = str(settings.binding)
        return places | {
            "data folder": str(home()),
            "settings": str(files.config_file()),
            "secrets": str(files.secrets_file()),
            "approved bindings": str(files.approvals_file()),
        }

    def _store(self, settings: Settings) -> Iterator[Check]:
        name = without_credentials(settings.store)
        folder = Path(settings.store).expanduser().absolute() if is_folder(settings.store) else None
        if folder:
            yield from _room(folder)
            if not has_store(folder):
                remedy = (
                    "If you expected memories here, check the path. Otherwise run `sayso init`."
                )
                yield Check("store", "warning", f"There is no store at {name} yet.", remedy)
                return
        try:
            open_database(settings).close()
        except SaysoError as error:
            remedy = "Check the address and that it is running, or restore it from a backup."
            if folder:
                remedy = "Check the folder's permissions, or restore it from a backup."
            yield Check("store", "failed", str(error), remedy)
            return
        yield Check("store", "ok", f"{name} opens.")
        try:
            memory = self._open(settings)
        except SaysoError as error:
            remedy = "Give it the signing key that it was made with: see `sayso config`."
            yield Check("key", "failed", str(error), remedy)
            return
        with memory:
            yield from self._signing(memory)
            if folder:
                yield from self._privacy("key", folder / "signing.key")
            yield from self._contents(memory, folder)

    def _signing(self, memory: Sayso) -> Iterator[Check]:
        if not self._run.is_owner:
            yield Check("key", "ok", "The signing key is the store's own.")
            return
        signing = memory.signing.status()
        yield Check("key", "ok", f"The signing key is {signing.key_id}, from {signing.source}.")
        for warning in signing.warnings:
            yield Check("key", "warning", warning, "See `sayso signing`.")

    def _server(self, settings: Settings) -> Iterator[Check]:
        name = without_credentials(settings.store)
        try:
            with self._open(settings) as memory:
                caller = memory.status()
                yield Check("server", "ok", f"{name} answers.")
                if is_unencrypted(settings.store):
                    detail = "Your key and memories cross the network unencrypted."
                    yield Check("server", "warning", detail, "Serve it by HTTPS, behind a proxy.")
                yield Check("key", "ok", f"You are {caller.agent} ({caller.role}).")
                yield Check(
                    "store", "ok", f"It is the server's, and the tenant is {caller.tenant}."
                )
                model = caller.model or "none, so search is by keyword only"
                yield Check("model", "ok", f"The server's is {model}.")
                yield from self._contents(memory, None)
        except Unauthenticated as error:
            remedy = "Get a key from the server's owner, and save it: `sayso init --token KEY`."
            yield Check("key", "failed", str(error), remedy)
        except Forbidden as error:
            remedy = "Choose a --tenant and --project that the key allows, or get another key."
            yield Check("key", "failed", str(error), remedy)
        except SaysoError as error:
            remedy = "Check the address, or start the server there with `sayso serve`."
            yield Check("server", "failed", str(error), remedy)

    def _open(self, settings: Settings) -> Sayso:
        run = self._run
        return open_with(
            settings,
            agent=run.agent,
            owner=run.is_owner,
            tenant=run.tenant,
            project=run.bound_project or "",
            token=run.token,
        )

    def _contents(self, memory: Sayso, folder: Path | None) -> Iterator[Check]:
        for name, check in (
            ("index", self._index(memory, folder)),
            ("journal", self._journal(memory)),
        ):
            try:
                yield from check
            except Forbidden:
                yield Check(name, "skipped", "This key may not check it.")
            except SaysoError as error:
                yield Check(name, "failed", str(error), "Put that right, and run this again.")

    def _index(self, memory: Sayso, folder: Path | None) -> Iterator[Check]:
        if folder and not os.access(folder / "index", os.W_OK | os.X_OK):
            detail = f"{folder / 'index'} cannot be written, so large stores search slowly."
            yield Check("index", "warning", detail, "Delete it: it is rebuilt by itself.")
        has_model = memory.status().model is not None
        is_provided = _is_provided(self._run.settings.model)
        uses_model = has_model and not (self._quick and is_provided)
        if self._fix and uses_model:
            tenants = [] if self._run.tenant else pages(memory.tenants.list)
            if embedded := sum(step.embedded for step in embed_all(memory, tenants)):
                yield Check("index", "ok", f"Embedded {counted(embedded, 'memory', 'memories')}.")
        # Stored text is never the query, since a query goes to the embedding model.
        if warnings := memory.search(_SAMPLE, mode="hybrid" if uses_model else "keyword").warnings:
            yield Check("index", "warning", " ".join(warnings), "Run `sayso doctor --fix`.")
            return
        total = sum(memory.status().counts.values())
        yield Check("index", "ok", f"It answers, over {counted(total, 'memory', 'memories')} here.")

    def _journal(self, memory: Sayso) -> Iterator[Check]:
        if self._quick:
            yield Check("journal", "skipped", "`sayso verify` checks it.")
            return
        report = memory.verify()
        if report.ok:
            yield Check("journal", "ok", f"{counted(report.entries, 'entry', 'entries')} verified.")
        else:
            remedy = "It was changed outside Sayso. See `sayso verify`, and restore from a backup."
            yield Check("journal", "failed", report.problems[0], remedy)

    def _model(self, settings: Settings) -> Check:
        try:
            model = choose_model(replace(settings, download=self._fix), None)
            if model.description is None:
                return Check("model", "skipped", "It is switched off: search is by keyword only.")
            if self._quick and _is_provided(settings.model):
                return Check("model", "skipped", f"{model.description} was not called.")
            _, vectors = model.embed([_SAMPLE])
        except SaysoError as error:
            if settings.model in (None, MULTILINGUAL) and not self._fix:
                remedy = "It is fetched at first use, or now by `sayso doctor --fix`."
                return Check("model", "warning", "The model is not ready yet.", remedy)
            remedy = "Name one that works with `sayso config set model FOLDER|PROVIDER:NAME|none`."
            return Check("model", "failed", str(error), remedy)
        place = _place_of(is_remote=model.is_remote)
        return Check("model", "ok", f"{model.description}, {vectors.shape[1]} dimensions, {place}.")

    def _provider(self, settings: Settings) -> Check:
        try:
            llm = choose_llm(replace(settings, provider_retries=0))
            if llm is None:
                return Check("provider", "skipped", "No language model is set, and none is needed.")
            if self._quick:
                return Check("provider", "skipped", f"{llm.name} was not called.")
            llm.ask("Name the vehicle that the text is about.", _SAMPLE, _Departure)
        except SaysoError as error:
            remedy = "Put that right, or do without: `sayso config set llm none`."
            return Check("provider", "failed", str(error), remedy)
        return Check("provider", "ok", f"{llm.name} answers, {_place_of(is_remote=llm.is_remote)}.")

    def _privacy(self, name: str, file: Path) -> Iterator[Check]:
        if os.name == "posix" and file.exists() and file.stat().st_mode & 0o077:
            if self._fix:
                file.chmod(0o600)
                yield Check(name, "ok", f"Now only you can read {file}.")
            else:
                yield Check(
                    name, "warning", f"Others may read {file}.", "Run `sayso doctor --fix`."
                )


def _passed_over_binding() -> Iterator[Check]:
    if file := nearest_binding(Path()):
        detail = f"SAYSO_STORE wins over {file}."
        yield Check("settings", "warning", detail, "Unset the variable to use the binding.")


def _redaction(settings: Settings) -> Iterator[Check]:
    remedy = "Correct it, or do without: `sayso config set redact none`."
    try:
        if (redact := choose_redaction(settings)) is None:
            return
        result: object = redact(_SAMPLE)
    except Exception as error:  # noqa: BLE001 - The user's own code.
        yield Check("redaction", "failed", str(error) or type(error).__name__, remedy)
        return
    if is_server(settings.store):
        yield Check("redaction", "failed", "It must be set where the server runs.", remedy)
    elif not isinstance(result, str):
        yield Check("redaction", "failed", f"{settings.redact} does not return text.", remedy)
    else:
        yield Check("redaction", "ok", f"{settings.redact} works.")


def _room(folder: Path) -> Iterator[Check]:
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        detail = f"{nearest} is not a folder that you can write to."
        yield Check("store", "failed", detail, "Change its permissions, or choose another --store.")
    elif (free := shutil.disk_usage(nearest).free) < _LOW_DISK_BYTES:
        detail = f"Only {free // 2**20} MiB are free at {nearest}."
        yield Check("store", "warning", detail, "Make room: writes fail when the disk is full.")


def _is_provided(choice: str | None) -> bool:
    return bool(choice and PROVIDED.fullmatch(choice) and not choice.startswith(PYTHON_PREFIX))


def _place_of(*, is_remote: bool) -> str:
    return "on another machine" if is_remote else "on this machine"
