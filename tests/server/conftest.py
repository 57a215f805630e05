from contextlib import ExitStack, closing

import httpx2
import pytest

import sayso
from sayso.settings import load_settings
from sayso.stores import open_store
from tests.backends.sqlite import migrated
from tests.server.serving import shared_server


class Site:
    """A served store. `owner` reaches the same folder directly, as another process would."""

    def __init__(self, url, owner, ends):
        self.url = url
        self.owner = owner
        self._ends = ends

    def token(self, name="ana", *, tenant=None, **limits):
        return self.owner.using(tenant=tenant).keys.create(name, **limits).token

    def memory(self, name="ana", **limits):
        return self._ends.enter_context(sayso.open(self.url, token=self.token(name, **limits)))

    def http(self, token=None, url=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx2.Client(
            base_url=url or self.url, headers=headers, trust_env=False, timeout=60
        )
        return self._ends.enter_context(client)


@pytest.fixture
def store(request, tmp_path, embedder, clock):
    folder = migrated(request, tmp_path / "store")
    with closing(open_store(load_settings(folder), embedder, clock)) as opened:
        yield opened


@pytest.fixture
def site(request, store, tmp_path, embedder, clock):
    _, url = shared_server(request.config, store)
    with ExitStack() as ends:
        owner = sayso.open(tmp_path / "store", owner=True, embedder=embedder, clock=clock)
        yield Site(url, ends.enter_context(owner), ends)
