"""Every setting: its type, its default and its meaning. `llm_url` is also `SAYSO_LLM_URL`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_cache_path
from pydantic import Field, TypeAdapter

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.core.validation import validated
from sayso.settings.addresses import anchored, checked_address, is_folder
from sayso.settings.credentials import Credential

NO_MODEL = "none"
MULTILINGUAL = "multilingual"
PYTHON_PREFIX = "python:"
DEFAULT_AGENT = "agent"
DEFAULT_TENANT = "default"
DEFAULT_SCHEMA = "sayso"

# `provider:name`. One letter before the colon is a drive on Windows.
PROVIDED = re.compile(r"(?P<provider>[A-Za-z][\w-]+):(?P<name>.*)")

_PYTHON_FILE = re.compile(rf"{PYTHON_PREFIX}(?P<file>.+\.py):(?P<name>[\w.]+)")
_PATHS = ("cache", "signing_key_file")


def _setting(meaning: str, default: Any = None, *, secret: bool = False) -> Any:
    return field(default=default, repr=not secret, metadata={"meaning": meaning, "secret": secret})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`store` is a folder or a whole URL, and may hold a password. `origins` says who set what."""

    store: str = field(repr=False, metadata={"meaning": "A folder, a URL or @name"})
    tenant: str | None = _setting("The tenant to act in")
    project: str | None = _setting("The project to act in")

    model: str | None = _setting("The embedder: multilingual, a folder, provider:name, or none")
    model_url: str | None = _setting("Another address for the embedding model's provider")
    model_key: str | None = _setting("The key for model_url", secret=True)
    reranker: str | None = _setting("Another model for reranking: a folder, or none")
    cache: Path = field(
        default_factory=lambda: user_cache_path("sayso", appauthor=False),
        metadata={"meaning": "Where downloaded models are kept"},
    )
    download: bool = _setting("Whether models may be downloaded", True)

    llm: str | None = _setting("The language model: provider:name, or none")
    llm_url: str | None = _setting("Another address for the language model's provider")
    llm_key: str | None = _setting("The key for llm_url", secret=True)
    openai_key: str | None = _setting("The key for OpenAI", secret=True)
    anthropic_key: str | None = _setting("The key for Anthropic", secret=True)
    gemini_key: str | None = _setting("The key for Gemini", secret=True)
    groq_key: str | None = _setting("The key for Groq", secret=True)
    mistral_key: str | None = _setting("The key for Mistral", secret=True)
    provider_timeout: Annotated[float, Field(gt=0, le=3600)] = _setting(
        "Seconds to wait for each answer from a provider", 60.0
    )
    provider_retries: Annotated[int, Field(ge=0, le=10)] = _setting(
        "How often to try a provider again after a passing failure", 2
    )
    loopback_is_remote: bool = _setting(
        "Whether a provider on this machine passes text on, as a gateway does", False
    )

    redact: str | None = _setting("Your own redaction, as python:module:function, or none")

    schema: str = _setting("The PostgreSQL schema, unless the URL names one", DEFAULT_SCHEMA)
    search_memory_mib: Annotated[int, Field(ge=1, le=2**20)] = _setting(
        "The memory in which to search a PostgreSQL store's busy tenants, in MiB", 512
    )
    signing_key: str | None = _setting("The key that signs the journal", secret=True)
    signing_key_file: str | None = _setting("A file that holds the signing key")
    signing_key_command: str | None = _setting("A command that prints the key", secret=True)
    signing_passphrase: str | None = _setting("A passphrase for the signing key", secret=True)
    signing_keyring: bool = _setting("Whether the system's keyring holds the key", False)

    alias: str | None = None
    binding: Path | None = None
    credentials: tuple[Credential, ...] = ()
    origins: Mapping[str, str] = field(default_factory=dict)


SETTINGS = {each.name: each for each in fields(Settings) if each.metadata}
SECRETS = frozenset(name for name, each in SETTINGS.items() if each.metadata.get("secret"))


def variable(name: str) -> str:
    return f"SAYSO_{name.upper()}"


def known_name(typed: str) -> str:
    """Return a setting's name, from any usual spelling of it."""
    name = re.sub("[-.]", "_", typed.strip().lower()).removeprefix("sayso_")
    name = name.replace("_api_key", "_key")
    if name not in SETTINGS:
        near = get_close_matches(name, SETTINGS, n=1)
        # What was typed is not repeated: by a slip it may be a key.
        hint = f"Did you mean {near[0]}?" if near else "`sayso config` lists them."
        raise InvalidInput(f"is not a known setting. {hint}")
    return name


def parsed(name: str, value: object) -> Any:
    """Return a value as its setting's type."""
    kind: Any = SETTINGS[name].type
    if isinstance(value, str) and kind in (str, str | None):
        return value if name == "signing_passphrase" else value.strip()
    return validated(TypeAdapter(kind), value)


def parsed_table(table: Mapping[str, object], base: Path, where: str) -> dict[str, Any]:
    """Check the settings of a file, and take its relative paths as starting from `base`."""
    values = {}
    for typed, value in table.items():
        try:
            name = known_name(typed)
            if value is not None and (value != "" or name == "project"):
                values[name] = _fixed(name, parsed(name, value), base)
        except InvalidInput as error:
            cause = str(error).removeprefix(f"{typed}: ")
            raise InvalidInput(f"{where}{typed:.24}: {cause}") from None
    return values


def _fixed(name: str, value: Any, base: Path) -> Any:
    if name in ("tenant", "project") and not (len(value) <= limits.NAME and value.isprintable()):
        raise InvalidInput(f"must be one line of at most {limits.NAME} characters")
    if name in _PATHS:
        return type(value)(anchored(str(value), base))
    if name == "store":
        return (
            anchored(value, base) if is_folder(checked_address(value)) else checked_address(value)
        )
    if name in ("model", "llm", "redact") and (code := _PYTHON_FILE.fullmatch(value)):
        return f"{PYTHON_PREFIX}{anchored(code['file'], base)}:{code['name']}"
    if name == "model" and (value.lower() == MULTILINGUAL or PROVIDED.fullmatch(value)):
        return value
    if name in ("model", "reranker") and value.lower() != NO_MODEL:
        return anchored(value, base)
    return value
