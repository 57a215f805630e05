"""A store behind a real server."""

from contextlib import ExitStack, closing, contextmanager

import sayso
from sayso.core.enums import Role
from sayso.governance.caller import Caller
from sayso.settings import load_settings
from sayso.stores import open_store
from tests.backends.sqlite import migrated
from tests.server.serving import shared_server


@contextmanager
def store(request, folder, embedder, clock):
    migrated(request, folder)
    with closing(open_store(load_settings(folder), embedder, clock)) as opened, ExitStack() as ends:
        host, url = shared_server(request.config, opened)
        keys = host.handle(Caller(tenant="default", name="owner", role=Role.OWNER)).keys
        tokens = {}

        def connect(*, agent=None, owner=False, tenant=None, project=None):
            who = agent or ("owner" if owner else "agent"), "owner" if owner else "agent"
            if who not in tokens:
                # A handle on a folder may choose its tenant, and so may a service key.
                tokens[who] = keys.create(who[0], role=who[1], service=not owner).token
            handle = sayso.open(url, token=tokens[who], tenant=tenant, project=project)
            return ends.enter_context(handle)

        yield connect
