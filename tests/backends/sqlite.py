"""A store in a folder."""

import shutil
from contextlib import ExitStack, contextmanager

import sayso
from sayso.settings import load_settings
from sayso.stores import open_database


def migrated(request, folder):
    """Copy in the empty tables, which take longer to make than most tests to run.

    The store's id and key are still made when it is first opened.
    """
    template = request.getfixturevalue("tmp_path_factory").getbasetemp() / "empty-tables"
    if not template.exists():
        open_database(load_settings(template)).close()
    return folder if folder.exists() else shutil.copytree(template, folder)


def store(request, folder, embedder, clock):
    return opening(migrated(request, folder), embedder, clock)


@contextmanager
def opening(folder, embedder, clock):
    with ExitStack() as handles:
        yield lambda **who: handles.enter_context(
            sayso.open(folder, embedder=embedder, clock=clock, **who)
        )
