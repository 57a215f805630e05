import re
from contextlib import ExitStack, closing

import httpx2
import pytest
from bs4 import BeautifulSoup

from sayso.core.enums import Role
from sayso.governance.caller import Caller
from sayso.settings import load_settings
from sayso.stores import open_store
from tests.backends import postgres, sqlite
from tests.server.serving import shared_server
from tests.web import demo


class Reader:
    """A browser without scripts, which follows links and sends the forms that it is shown."""

    def __init__(self, http):
        self.http = http

    def open(self, address, status=200):
        return self._read(self.http.get(address), status)

    def text(self, address, selector="main"):
        return " ".join(self.open(address).select_one(selector).get_text(" ").split())

    def submit(self, page, button, *, status=200, files=None, **typed):
        pressed = next(each for each in page("button") if each.get_text().strip() == button)
        form = pressed.find_parent("form")
        fields = {}
        for control in [*form("input"), *form("textarea"), *form("select"), pressed]:
            if control.get("name") and control.get("type") not in ("checkbox", "file"):
                fields.setdefault(control["name"], []).append(_value_of(control))
        headers = {"Referer": page.address}
        sent = self.http.post(form["action"], data=fields | typed, files=files, headers=headers)
        return self._read(sent, status)

    def crawl(self, start="/", memories=12):
        """Yield the pages, and parts of pages, to which links lead within the same place."""
        waiting, seen, ids = [start], set(), set()
        while waiting:
            address = httpx2.URL(waiting.pop(0))
            if address.path.startswith("/memories/0"):
                memory_id = address.path.split("/")[2]
                ids |= {memory_id} if len(ids) < memories else set()
                if memory_id not in ids:
                    continue
            kind = address.path, next(iter(address.params), None), address.params.get("kind")
            if kind not in seen and not {"tenant", "project"} & set(address.params):
                seen.add(kind)
                response = self.http.get(address)
                is_html = "html" in response.headers.get("content-type", "")
                page = BeautifulSoup(response.text if is_html else "", "html.parser")
                yield response, page
                leads = (each.get("hx-get") or each.get("href", "") for each in page(True))
                waiting += [lead for lead in leads if re.match("/(?!static)", lead)]

    def _read(self, response, status):
        assert response.status_code == status, response.text[-1500:]
        page = BeautifulSoup(response.text, "html.parser")
        page.address = str(response.url)
        return page


def _value_of(control):
    if control.name == "textarea":
        return control.get_text().removeprefix("\n").replace("\n", "\r\n")
    if control.name == "select":
        return (control.select_one("[selected]") or control.option)["value"]
    return control.get("value", "")


@pytest.fixture
def served(request, tmp_path, embedder, clock):
    with ExitStack() as ends:
        if getattr(request, "param", None) == "postgres":
            schema = ends.enter_context(postgres.empty_schema(request))
            place = postgres.with_parameters(postgres.server_url(), schema=schema)
        else:
            place = sqlite.migrated(request, tmp_path / "store")
        store = ends.enter_context(closing(open_store(load_settings(place), embedder, clock)))
        yield shared_server(request.config, store)


@pytest.fixture
def url(served):
    return served[1]


@pytest.fixture
def owner(served):
    return served[0].handle(Caller(tenant="default", name="owner", role=Role.OWNER))


@pytest.fixture
def planner(owner):
    return owner.using(agent="planner")


@pytest.fixture
def coder(owner):
    return owner.using(agent="coder")


@pytest.fixture
def furnished(owner, clock):
    return demo.furnish(owner, clock)


@pytest.fixture
def reader(url, owner):
    """`reader(role="viewer")` is signed in with such a key, and `reader(None)` is not."""
    with ExitStack() as ends:

        def start(role="owner", **limits):
            http = httpx2.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=60)
            if role:
                key = owner.keys.create("owner" if role == "owner" else "vera", role=role, **limits)
                http.post("/sign-in", data={"key": key.token}, follow_redirects=False)
            return Reader(ends.enter_context(closing(http)))

        yield start


@pytest.fixture
def me(reader):
    return reader()
