"""A release with one more migration than this one.

`python -m tests.stored.later_release MIGRATIONS STORE` opens a store as that release.
"""

import shutil
import sys
from pathlib import Path

import sayso
from sayso.store import schema

NOW = schema.REVISIONS[-1]
NEXT = f"{int(NOW) + 1:04}"

_REVISION = f"""
import os
from pathlib import Path

from alembic import op
from sqlalchemy import Column, Text

revision, down_revision = "{NEXT}", "{NOW}"


def upgrade():
    with Path(__file__).with_name("runs").open("ab") as runs:
        runs.write(b".")
    op.create_table("titles", Column("text", Text))
    op.execute("INSERT INTO titles SELECT text FROM memories")
    op.execute("UPDATE memories SET text = 'moved' || text")
    if os.environ.get("INTERRUPTION") == "crash":
        os._exit(9)
    if os.environ.get("INTERRUPTION") == "error":
        op.execute("SELECT * FROM no_such_table")
    op.execute("UPDATE memories SET text = substr(text, 6)")
    op.create_index("titles_by_text", "titles", ["text"])
"""


def write_migrations(folder):
    shutil.copytree(schema.MIGRATIONS, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "versions" / f"{NEXT}_titles.py").write_text(_REVISION, encoding="utf-8")
    return folder


def runs(migrations):
    return len((migrations / "versions" / "runs").read_bytes())


def install(migrations, set_attribute=setattr):
    set_attribute(schema, "MIGRATIONS", migrations)
    set_attribute(schema, "REVISIONS", [*schema.REVISIONS, NEXT])


if __name__ == "__main__":
    install(Path(sys.argv[1]))
    sayso.open(sys.argv[2]).close()
