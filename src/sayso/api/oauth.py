"""The authorization server's decisions, apart from HTTP.

A grant is an ordinary key whose own token is thrown away. Every use of an OAuth token looks that
key up, so revoking it ends them all at once.
"""

import base64
import hashlib
import hmac
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from sayso.api.hosting import Host
from sayso.api.throttle import RateLimited
from sayso.core.enums import Role
from sayso.core.errors import Forbidden, InvalidInput, NotFound, Unauthenticated
from sayso.core.records import Key
from sayso.governance import keys
from sayso.governance.caller import OWNER_NAME, SYSTEM_NAME, Caller
from sayso.governance.keys import hashed
from sayso.governance.oauth import Record, RecordKind, Records, reading, writing
from sayso.governance.principals import Principals
from sayso.journal.chain import Journal
from sayso.settings import DEFAULT_AGENT, DEFAULT_TENANT

CODE_LIFE = timedelta(minutes=5)
ACCESS_LIFE = timedelta(hours=1)
# Counted from the last refresh, so a grant that is in use does not end.
GRANT_LIFE = timedelta(days=90)
SIGN_IN_LIFE = timedelta(hours=8)
APPLICANT_LIFE = timedelta(days=30)

# Anyone may register. Under a flood, these leave an honest client 16 minutes to be approved.
APPLICANTS_KEPT = 1_000
APPLICANTS_A_MINUTE = 60

_ACCESS_PREFIX = "sayso_access_"
_LOCAL_OWNER = Caller(tenant=DEFAULT_TENANT, name=OWNER_NAME, role=Role.OWNER)
_SAYSO_ITSELF = Caller(tenant=DEFAULT_TENANT, name=SYSTEM_NAME, role=Role.OWNER)

_log = logging.getLogger(__name__)


class OAuthRefusal(InvalidInput):
    """`code` is the error's name in the OAuth specifications."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True, kw_only=True)
class Client:
    """`name` is the client's own word. One with no `secret_sha256` is a public client."""

    id: str
    name: str
    redirect_uris: list[str]
    secret_sha256: str | None


@dataclass(frozen=True, kw_only=True)
class Consent:
    """What the owner allows a client to be. None in `projects` means all of them."""

    agent: str
    tenant: str
    projects: list[str] | None
    read_only: bool


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str | None = None


@dataclass(frozen=True)
class Visitor:
    """Who is signed in. Each form that changes something must carry `csrf` in that field."""

    caller: Caller
    key: Key | None
    csrf: str


class Authority:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._process = _new_secret()

    @property
    def _journal(self) -> Journal:
        return self._host.store.journal

    def admit(self, token: str) -> tuple[Caller, Key]:
        """Find whose key or access token this is. The caller is never the owner."""
        if token.startswith(_ACCESS_PREFIX):
            caller, key = self._holder(token, RecordKind.ACCESS)
        else:
            caller, key = self._host.admit(token)
        if caller.is_owner:
            caller = replace(caller, name=DEFAULT_AGENT, role=Role.AGENT)
        return caller, key

    def sign_in(self, token: str) -> str:
        """Trade the owner's key, or a viewer's, for a secret that a browser may keep."""
        return self._keep(Record(RecordKind.SIGN_IN, self._person(token).id, {}), SIGN_IN_LIFE)

    def link(self, token: str) -> str:
        """Trade such a key for a code that `follow_link` takes once."""
        return self._keep(Record(RecordKind.LINK, self._person(token).id, {}), CODE_LIFE)

    def local_link(self) -> str:
        """Make that code for the store's owner, who has its files. It ends with this process."""
        return self._keep(Record(RecordKind.LINK, "", {"process": self._process}), CODE_LIFE)

    def follow_link(self, code: str) -> str:
        # A guess must not take the writers' lock.
        with reading(self._journal) as records:
            is_known = records.find(code, RecordKind.LINK) is not None
        if is_known:
            with self._writing() as records:
                if found := records.find(code, RecordKind.LINK):
                    secret = _new_secret()
                    records.remove(code)
                    records.put(secret, replace(found, kind=RecordKind.SIGN_IN), SIGN_IN_LIFE)
                    return secret
        raise Unauthenticated("That link has been used, or has expired. Run `sayso ui` again.")

    def signed_in(self, secret: str) -> Visitor | None:
        with reading(self._journal) as records:
            found = records.find(secret, RecordKind.SIGN_IN)
        csrf = hmac.new(secret.encode(errors="replace"), b"csrf", "sha256").hexdigest()
        if found and found.details.get("process") == self._process:
            return Visitor(_LOCAL_OWNER, None, csrf)
        with suppress(Unauthenticated):
            if found and found.holder:
                return Visitor(*keys.holder_of(self._journal, found.holder), csrf)
        return None

    def sign_out(self, secret: str) -> None:
        with self._writing() as records:
            records.remove(secret)

    def register(
        self, name: str, redirect_uris: list[str], *, confidential: bool
    ) -> tuple[str, str | None]:
        """Return a new client's id, and its secret if it is to have one."""
        with reading(self._journal) as records:
            all_but_a_minute = APPLICANT_LIFE - timedelta(minutes=1)
            recent = records.count_outliving(RecordKind.APPLICANT, all_but_a_minute)
        if recent >= APPLICANTS_A_MINUTE:
            raise RateLimited("Too many clients are registering. Try again in a minute.", 60)
        client_id, secret = secrets.token_hex(16), _new_secret() if confidential else None
        details = {
            "name": name,
            "redirect_uris": redirect_uris,
            "secret_sha256": secret and hashed(secret),
        }
        with self._writing() as records:
            records.put(client_id, Record(RecordKind.APPLICANT, "", details), APPLICANT_LIFE)
            records.keep_newest(RecordKind.APPLICANT, APPLICANTS_KEPT)
        return client_id, secret

    def client(self, client_id: str) -> Client:
        with reading(self._journal) as records:
            found = records.find(client_id, RecordKind.APPLICANT, RecordKind.CLIENT)
        if found is None:
            raise OAuthRefusal("invalid_client", "This client is unknown. It must register again.")
        return Client(id=client_id, **found.details)

    def authenticated_client(self, client_id: str, secret: str) -> Client:
        client = self.client(client_id)
        if client.secret_sha256 and not hmac.compare_digest(client.secret_sha256, hashed(secret)):
            raise OAuthRefusal("invalid_client", "The client's secret is wrong.")
        return client

    def is_an_author(self, owner: Caller, name: str) -> bool:
        """Tell whether a grant under this name would take over somebody's identity."""
        with self._journal.read(owner.tenant) as snapshot:
            if Principals(snapshot, owner).ids_named(name):
                return True
        holders = self._host.handle(owner).keys.list()
        return any(key.name == name and key.revoked_at is None for key in holders)

    def approve(
        self, owner: Caller, client: Client, consent: Consent, *, redirect_uri: str, challenge: str
    ) -> str:
        """Make the grant's key, and return the code that the client trades for tokens."""
        role = Role.VIEWER if consent.read_only else Role.AGENT
        memory = self._host.handle(owner).using(tenant=consent.tenant)
        key = memory.keys.create(consent.agent, role=role, projects=consent.projects)
        code = _new_secret()
        details = {"client": client.id, "redirect_uri": redirect_uri, "challenge": challenge}
        with self._writing() as records:
            records.put(code, Record(RecordKind.CODE, key.id, details), CODE_LIFE)
            if applicant := records.find(client.id, RecordKind.APPLICANT):
                records.put(client.id, replace(applicant, kind=RecordKind.CLIENT), None)
        return code

    def redeem(self, client: Client, code: str, verifier: str, redirect_uri: str | None) -> Tokens:
        found, key = self._issued_to(client, code, RecordKind.CODE, RecordKind.SPENT_CODE)
        if not hmac.compare_digest(_challenge_for(verifier), found.details["challenge"]):
            raise OAuthRefusal("invalid_grant", "code_verifier does not match code_challenge.")
        if redirect_uri not in (None, found.details["redirect_uri"]):
            raise OAuthRefusal("invalid_grant", "redirect_uri is not the one that was authorized.")
        with self._writing() as records:
            if records.find(code, RecordKind.CODE):
                records.put(code, replace(found, kind=RecordKind.SPENT_CODE), ACCESS_LIFE)
                return _issue(records, client, key.id, grant=_new_secret())
        raise self._replayed(key.id, "code")

    def refresh(self, client: Client, token: str) -> Tokens:
        """A refresh token is `grant.turn`, so one record can tell every spent one from a guess."""
        grant, _, turn = token.partition(".")
        _, key = self._issued_to(client, grant, RecordKind.GRANT)
        with self._writing() as records:
            found = records.find(grant, RecordKind.GRANT)
            if found and hmac.compare_digest(found.details["turn"], hashed(turn)):
                # Only now, or a thief could hide a replay by using up the rate limit.
                self._host.charge(key)
                return _issue(records, client, key.id, grant=grant)
        raise self._replayed(key.id, "refresh token")

    def key_as_client(self, client_id: str, secret: str) -> Key:
        """For client credentials, a key's id and token are a client's id and secret."""
        with suppress(Unauthenticated):
            _, key = self._host.admit(secret)
            if key.id == client_id:
                self._host.charge(key)
                return key
        raise OAuthRefusal("invalid_client", "Give a working key's id and token as the client's.")

    def issue_for(self, key: Key) -> Tokens:
        with self._writing() as records:
            return Tokens(_issue_access(records, key.id, key.id))

    def revoke(self, client_id: str, token: str) -> None:
        """End an access token, or with a refresh token its whole grant. Others are ignored."""
        secret = token.partition(".")[0]
        with reading(self._journal) as records:
            found = records.find(secret, RecordKind.ACCESS, RecordKind.GRANT)
        if found and found.details["client"] == client_id:
            if found.kind is RecordKind.GRANT:
                self._end_grant(found.holder)
            with self._writing() as records:
                records.remove(secret)

    def _person(self, token: str) -> Key:
        caller, key = self._host.admit(token)
        if caller.role is Role.AGENT:
            raise Forbidden("That key is an agent's. Only the owner or a viewer can sign in.")
        self._host.charge(key)
        return key

    def _keep(self, record: Record, life: timedelta) -> str:
        secret = _new_secret()
        with self._writing() as records:
            records.put(secret, record, life)
        return secret

    def _holder(self, secret: str, kind: RecordKind) -> tuple[Caller, Key]:
        with reading(self._journal) as records:
            found = records.find(secret, kind)
        if found is None:
            raise Unauthenticated("This token is unknown, expired or revoked.")
        return keys.holder_of(self._journal, found.holder)

    def _issued_to(self, client: Client, secret: str, *kinds: RecordKind) -> tuple[Record, Key]:
        with reading(self._journal) as records:
            found = records.find(secret, *kinds)
        if found and found.details["client"] == client.id:
            with suppress(Unauthenticated):
                return found, keys.holder_of(self._journal, found.holder)[1]
        raise OAuthRefusal("invalid_grant", "That is unknown, expired or revoked. Authorize again.")

    def _replayed(self, key_id: str, what: str) -> OAuthRefusal:
        """Two parties have held the secret, and nobody can tell which is the thief."""
        _log.warning("A %s was used twice, so the key %s is revoked.", what, key_id)
        self._end_grant(key_id)
        return OAuthRefusal("invalid_grant", f"That {what} was used before. Authorize again.")

    def _end_grant(self, key_id: str) -> None:
        with suppress(NotFound):
            keys.revoke(self._journal, _SAYSO_ITSELF, key_id)

    @contextmanager
    def _writing(self) -> Iterator[Records]:
        """Each write also tidies, so nothing depends on a background job."""
        with writing(self._journal) as records:
            yield records
            lapsed = records.remove_expired()
        for key_id in lapsed:
            self._end_grant(key_id)


def _issue(records: Records, client: Client, key_id: str, *, grant: str) -> Tokens:
    turn = _new_secret()
    details = {"client": client.id, "turn": hashed(turn)}
    records.put(grant, Record(RecordKind.GRANT, key_id, details), GRANT_LIFE)
    return Tokens(_issue_access(records, client.id, key_id), f"{grant}.{turn}")


def _issue_access(records: Records, client_id: str, key_id: str) -> str:
    token = _ACCESS_PREFIX + _new_secret()
    records.put(token, Record(RecordKind.ACCESS, key_id, {"client": client_id}), ACCESS_LIFE)
    return token


def _challenge_for(verifier: str) -> str:
    digest = hashlib.sha256(verifier.encode(errors="replace")).digest()
    return base64.urlsafe_b64encode(digest).rstrip(b"=").decode()


def _new_secret() -> str:
    return secrets.token_urlsafe(32)
