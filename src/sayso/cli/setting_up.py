"""The steps of `sayso init`. A store is tried before anything about it is saved."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sayso.cli import terminal
from sayso.cli.config import check_choices
from sayso.cli.invocation import Invocation
from sayso.core.enums import Role
from sayso.core.errors import Forbidden, InvalidInput, NotFound
from sayso.opening import open_with
from sayso.providers.endpoints import PROVIDERS, split_choice
from sayso.repository import project_of, top_of
from sayso.settings import (
    NO_MODEL,
    POSTGRES_SCHEMES,
    Credential,
    Settings,
    binding,
    is_server,
    load_settings,
    saving,
    without_credentials,
)
from sayso.settings.addresses import anchored, checked_address, is_folder, is_named, store_name
from sayso.settings.files import read_toml, secrets_file
from sayso.settings.user import read_user_settings
from sayso.settings.values import SECRETS, parsed_table

_PLACE = ("store", "tenant", "project")
_NOT_SETTINGS = ("name", "token")


def answers_in(file: Path) -> dict[str, Any]:
    """Read a file that has any settings, and perhaps a `token` and a `name` for the store."""
    if not file.exists():
        raise NotFound(f"{file}: no such file")
    table = read_toml(file)
    extra = {name: table.pop(name) for name in _NOT_SETTINGS if name in table}
    if not all(isinstance(value, str) for value in extra.values()):
        raise InvalidInput(f"{file}: name and token must be text, in quotes")
    answers = parsed_table(table, file.absolute().parent, f"{file}: ") | extra
    if not answers:
        raise InvalidInput(f'{file} holds no settings. It needs at least a line store = "...".')
    store = answers.get("store", "")
    if answers.keys() & {*SECRETS, "token"} or without_credentials(store) != store:
        terminal.warn(f"{file} holds a secret. Keep it out of Git, or delete it after this.")
    return answers


def try_store(
    settings: Settings, *, tenant: str | None, project: str | None, token: str | None
) -> Credential | None:
    """Open a store as its users will, and return `token` with the name and role that it has."""
    if token and not is_server(settings.store):
        raise InvalidInput("token: is for a server's URL, and this store is not one")
    with open_with(settings, owner=True, tenant=tenant, project=project, token=token) as memory:
        caller = memory.status()
    if not token:
        return None
    if caller.role == Role.OWNER:
        terminal.warn(
            "This is the owner's key, so agents will not be given it. Make one for them with "
            "`sayso keys create NAME`, and save it with `sayso init --token KEY`."
        )
    return Credential(token.strip(), caller.agent, caller.role == Role.OWNER)


def pass_over(run: Invocation) -> None:
    if (file := next(binding.binding_files(Path()), None)) is None:
        raise NotFound(f"There is no {binding.FILE_NAME} in this folder or above it.")
    if binding.is_ignored(file):
        file = binding.nearest_binding(Path()) or file
    binding.ignore(file)
    undo = "`sayso init --trust` undoes that."
    run.say({"ignored": str(file)}, f"{file} is now ignored. {undo}")


@dataclass
class SetUp:
    run: Invocation
    answers: dict[str, Any]
    is_guided: bool

    def in_this_folder(self, *, trust: bool, force: bool) -> None:
        here = Path.cwd().resolve()
        top = top_of(here) or here
        found = next(binding.binding_files(here), None)
        is_new_place = force or not self.answers.keys().isdisjoint((*_PLACE, "name"))
        if found and is_new_place and not trust and not found.is_relative_to(top):
            found = None
        if trust and not found:
            raise NotFound(f"There is no {binding.FILE_NAME} to approve. Run `sayso init`.")
        folder = found.parent if found else top
        if found and not force:
            existing = binding.read_binding(found)
            if not (existing.is_approved or self._approve(existing, trust=trust)):
                return
            self.answers = existing.values | self.answers
            is_unchanged = existing.values == {k: v for k, v in self.answers.items() if k in _PLACE}
        else:
            self._start_afresh(project_of(folder))
            is_unchanged = False
        key = self._try(folder)
        store, place = self.answers.get("store"), self._place()
        if "name" in self.answers:
            store, key = self._save_named(key), None
        elif is_unchanged:
            # The file stays as the team spelled it.
            if key is not None:
                scope = existing.scope if store else None
                saving.save_key(store or read_user_settings().default_store, key, scope)
            self._save_settings(None)
            self._report(found)
            return
        else:
            self._save_settings(None)
        self._report(saving.bind(folder, store, **place, key=key))

    def as_default(self) -> None:
        self._start_afresh(None)
        key = self._try(None)
        store = self.answers.get("store")
        if "name" in self.answers:
            store = self._save_named(key, **self._place())
            saving.set_values({"store": store})
        else:
            self._save_settings(None)
            saving.set_values({"store": store, **self._place()})
            if key is not None:
                saving.save_key(store or read_user_settings().default_store, key)
        self._report(None)

    def _approve(self, found: binding.ProjectBinding, *, trust: bool) -> bool:
        _show_effects(found, has_token=bool(self.run.token))
        if not trust and not (terminal.has_person() and self.is_guided):
            raise Forbidden(
                "You have not approved this binding. If you want what it says, add --trust. "
                "To do without it, use --ignore, or to write your own, --force."
            )
        if not trust:
            answer = _ask("Approve it? [y]es, [n]ot now, [i]gnore it from now on", "n").lower()
            if answer in ("i", "ignore"):
                pass_over(self.run)
                return False
            if answer not in ("y", "yes"):
                terminal.fail("Not approved. Nothing was changed.")
        binding.approve(found)
        return True

    def _start_afresh(self, project: str | None) -> None:
        """Fill in what was not given from the variables, and at a terminal from questions."""
        inherited = {name: getattr(self.run, name) for name in _PLACE if name in self.run.inherited}
        self.answers = {"project": project, **inherited, **self.answers}
        if not self.is_guided:
            return
        usual = self.answers.get("store") or read_user_settings().default_store
        shown = without_credentials(usual)
        terminal.remark("The store is a folder, a server's URL, a postgresql:// URL, or @name.")
        if (store := _ask("Store", shown)) != shown:
            self.answers["store"] = store
        if project is not None:
            self.answers["project"] = _ask("Project", self.answers["project"])
        settings = load_settings(checked_address(self.answers.get("store", usual)))
        has_key = any(name.startswith("signing_") for name in settings.origins)
        if settings.store.startswith(POSTGRES_SCHEMES) and not (has_key or settings.alias):
            self.answers["name"] = _ask("A name for this store", "team")
            self.answers["signing_key"] = _ask_secret("Its signing key, the same on every machine")
        if not (is_server(settings.store) or settings.llm):
            self._ask_for_llm()

    def _ask_for_llm(self) -> None:
        terminal.remark(
            "A language model, as in ollama:llama3.2, is optional. All your stores use it."
        )
        if (llm := _ask("Language model", NO_MODEL)).lower() == NO_MODEL:
            return
        provider, _ = split_choice(llm, "llm")
        self.answers["llm"] = llm
        if PROVIDERS[provider].url is None:
            self.answers["llm_url"] = _ask("Its URL", "http://127.0.0.1:8080/v1")
        elif variables := PROVIDERS[provider].variables:
            question = f"Its key (empty to use {variables[0]})"
            self.answers[f"{provider}_key"] = _ask_secret(question)

    def _try(self, folder: Path | None) -> Credential | None:
        answers, own = self.answers, self._settings()
        check_choices(own)
        if "store" in answers:
            answers["store"] = _absolute(answers["store"])
        store = answers.get("store", read_user_settings().default_store)
        if "name" in answers:
            self._check_name(store)
        elif any(name.startswith("signing_") for name in own):
            raise InvalidInput("name: is needed, so that the signing key holds for one store alone")
        settings = replace(load_settings(store, folder=folder), **own)
        token = answers.get("token")
        if is_server(settings.store):
            token = token or self.run.token
            if self.is_guided and not (token or settings.credentials):
                token = _ask_secret(f"The key for {settings.store}")
        return try_store(settings, **self._place(), token=token)

    def _check_name(self, store: str) -> None:
        if "store" not in self.answers or is_named(store):
            raise InvalidInput("name: needs the folder or URL that it is to name, in --store")
        name = store_name(self.answers["name"])
        taken = read_user_settings().stores.get(name, {}).get("store")
        if taken not in (None, without_credentials(store)):
            raise InvalidInput(f"name: @{name} is another store already. Choose another name.")

    def _place(self) -> dict[str, Any]:
        return {name: self.answers.get(name) for name in ("tenant", "project")}

    def _settings(self) -> dict[str, Any]:
        own = {k: v for k, v in self.answers.items() if k not in (*_PLACE, *_NOT_SETTINGS)}
        return parsed_table(own, Path.cwd(), "")

    def _save_settings(self, alias: str | None) -> None:
        saving.set_values(self._settings(), alias)

    def _save_named(self, key: Credential | None, **place: Any) -> str:
        alias = saving.save_store(self.answers["name"], self.answers["store"], **place, key=key)
        self._save_settings(alias)
        return alias

    def _report(self, file: Path | None) -> None:
        user = read_user_settings()
        store = without_credentials(user.location(self.answers.get("store") or user.default_store))
        record = {"binding": file and str(file), "store": store, **self._place()}
        inherited = self.run.store if "store" in self.run.inherited else None
        if inherited and without_credentials(user.location(_absolute(inherited))) != store:
            terminal.warn("SAYSO_STORE is set here, and wins over this.")
        self.run.print(record, _show_result)


def _absolute(store: str) -> str:
    address = checked_address(store)
    return anchored(address, Path.cwd()) if is_folder(address) else address


def _show_effects(found: binding.ProjectBinding, *, has_token: bool) -> None:
    """Say in plain words all that approving would allow."""
    user, values = read_user_settings(), found.values
    store = values.get("store", user.default_store)
    location = user.stores.get(store[1:], {}).get("store", store) if is_named(store) else store
    terminal.remark(f"{found.file} asks that memory here be read from and written to:")
    for label, value in {**values, "store": without_credentials(location)}.items():
        # Escaped, so that a look-alike letter cannot pass for a name that you know.
        shown = value.encode("ascii", "backslashreplace").decode() if "://" in value else value
        terminal.indented(f"{label:<9}{shown or '(all projects)'}", stderr=True)
    if is_folder(location) and Path(location).is_relative_to(found.scope):
        terminal.warn("That folder came with this project: whoever made it decided what it says.")
    elif is_folder(location) or is_named(store) or "store" not in values:
        terminal.warn("Agents here would read and change what you keep in that store and project.")
    else:
        terminal.warn(
            "Whoever runs it would get what agents here store and search for, your prompts "
            "included, and would decide what they recall."
        )
    if is_server(location) and has_token:
        terminal.warn("The key in SAYSO_TOKEN or --token would be sent to it.")


def _show_result(record: dict[str, Any]) -> None:
    terminal.line(("Ready.", "bold green"))
    terminal.table(("", ""), (((k.title(), "dim"), v) for k, v in record.items() if v))
    if record["binding"]:
        terminal.line(f"The binding holds no secret, and may be committed. Keys: {secrets_file()}")
    terminal.line(
        "Next: `sayso connect TOOL` sets up a coding agent, and `sayso doctor` checks all."
    )


def _ask(question: str, default: str) -> str:
    return _answered(terminal.ask(f"{question} [{default}]:")) or default


def _ask_secret(question: str) -> str:
    return _answered(terminal.ask_secret(f"{question}:"))


def _answered(answer: str | None) -> str:
    if answer is None:
        terminal.fail("The input ended before the last question.")
    return answer.strip()
