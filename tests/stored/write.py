"""Write the fixture of this release's format, for both databases.

    eval "$(.ci/postgres start)"
    python3 run.py python -m tests.stored.write

Never write a released format's fixture again: it stands for the stores that users have.
"""

import gzip
import os
import re
import secrets
import shutil
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import sayso
from sayso.settings import load_settings
from sayso.store.schema import REVISIONS
from tests.fakes import WordEmbedder
from tests.stored import fixtures, readings, records


def write_folder(place, scratch):
    folder = scratch / "store"
    now, known = records.fill(load_settings(folder), scratch)
    fixtures.pack_folder(folder, place)
    with _owner(folder, now) as owner:
        owner.backup(place / "backup.encrypted", passphrase=fixtures.PASSPHRASE)
    _record(place, fixtures.unpacked_folder(place, scratch), now, known)


def write_postgres(place, scratch):
    old, new = secrets.token_hex(32), secrets.token_hex(32)
    file = place / "signing.key"
    file.write_text(old, "ascii")
    with fixtures.new_schema() as (schema, url):
        settings = replace(load_settings(url), signing_key_file=str(file))
        now, known = records.fill(
            settings, scratch, offer_new_key=lambda: file.write_text(f"{old},{new}", "ascii")
        )
        fixtures.pack_schema(schema, place)
    file.write_text(new, "ascii")
    _record(place, fixtures.unpacked_schema(place, scratch), now, known)


WRITERS = {"folder": write_folder, "postgres": write_postgres}


def _record(place, unpacked, now, known):
    """Ask a copy, so that the answers are those of the files that are kept."""
    with unpacked as address, _owner(address, now) as owner:
        taken = readings.take(owner)
        owner.export(place / "archive.jsonl.gz", all_tenants=True)
        about = {
            "release": version("sayso"),
            "now": now.isoformat(),
            "secrets": known,
            "anchor": readings.ask(owner, {"call": "anchor", "arguments": {}, "who": {}}),
        }
    fixtures.save_contents(place, about, taken)
    _refuse_traces(place, (Path.cwd(), Path.home(), fixtures.FORMATS.parents[2], sys.prefix))


def _owner(address, now):
    return sayso.open(address, owner=True, embedder=WordEmbedder(), clock=lambda: now)


def _refuse_traces(place, paths):
    for file in place.iterdir():
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for path in paths:
            assert os.fsencode(path) not in content, f"{file.name} holds the path {path}"


def main():
    target = fixtures.FORMATS / REVISIONS[-1]
    for name in [name for name in os.environ if re.match("SAYSO_(?!TEST_)", name)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["SAYSO_HOME"] = str(Path("home").absolute())
        for database, write in WRITERS.items():
            place = Path("fixture", database).absolute()
            place.mkdir(parents=True)
            write(place, Path(tempfile.mkdtemp(dir=scratch)))
        shutil.copytree("fixture", target, dirs_exist_ok=True)
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
