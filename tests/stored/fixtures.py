"""The files of a stored fixture, and making a store from them again."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from sayso.core.names import digest
from tests.backends import postgres

FORMATS = Path(__file__).parent / "formats"
PASSPHRASE = "the passphrase of a stored fixture"

# What a dump calls its schema, which is replaced when it is loaded.
_SCHEMA = "sayso_stored_fixture"
_BEFORE_A_DUMP = f"""
    SELECT pg_advisory_xact_lock({int(digest("vector", size=7), 16)});
    CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
    SET check_function_bodies = off;
"""
# Comments, and what depends on the version of PostgreSQL or is meant for psql.
_NOT_OF_THE_STORE = re.compile(r"(?m)^(--|SET \w+ = |\\\w+ |SELECT pg_catalog\.set_config).*\n")


def pack_folder(folder, place):
    def anonymous(member):
        is_kept = member.name != "index" and not member.name.endswith(".lock")
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member if is_kept else None

    with tarfile.open(place / "folder.tar.gz", "w:gz") as tar:
        for each in sorted(folder.iterdir()):
            tar.add(each, each.name, filter=anonymous)


@contextmanager
def unpacked_folder(place, scratch):
    with tarfile.open(place / "folder.tar.gz") as tar:
        tar.extractall(scratch / "stored", filter="data")
    yield str(scratch / "stored")


def pack_schema(schema, place):
    programs = os.environ.get("SAYSO_TEST_POSTGRES_PROGRAMS")
    options = ["--inserts", "--no-owner", "--no-privileges", "--encoding=UTF8", "--schema", schema]
    command = [shutil.which("pg_dump", path=programs), *options, postgres.server_url()]
    dump = _NOT_OF_THE_STORE.sub("", subprocess.check_output(command).decode())
    (place / "schema.sql.gz").write_bytes(gzip.compress(dump.replace(schema, _SCHEMA).encode()))


@contextmanager
def unpacked_schema(place, scratch):
    key = {"SAYSO_SIGNING_KEY": (place / "signing.key").read_text("ascii")}
    dump = gzip.decompress((place / "schema.sql.gz").read_bytes()).decode()
    with new_schema() as (schema, url), patch.dict(os.environ, key):
        postgres.sql(_BEFORE_A_DUMP + dump.replace(_SCHEMA, schema))
        yield url


@contextmanager
def new_schema():
    schema = postgres.new_name()
    url = postgres.with_parameters(postgres.server_url(), schema=schema)
    try:
        yield schema, url
    finally:
        postgres.drop_schema(schema)


UNPACKED = {"folder": unpacked_folder, "postgres": unpacked_schema}


def save_contents(place, about, readings):
    lines = (json.dumps(each, ensure_ascii=False) + "\n" for each in (about, *readings))
    (place / "contents.jsonl").write_bytes("".join(lines).encode())


def load_contents(place):
    about, *readings = map(json.loads, (place / "contents.jsonl").read_bytes().splitlines())
    return about, readings
