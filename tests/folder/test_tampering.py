import shutil

import pytest

import sayso
from sayso.store.tables import GOVERNED


@pytest.fixture
def note(planner, coder, owner):
    """Fill every governed table, and return one of the notes."""
    owner.keys.create("ci")
    planner.facts.set("project/atlas", "deadline", "March", request_id="r")
    coder.facts.set("project/atlas", "deadline", "June")
    owner.disputes.resolve(owner.disputes.list()[0].id, value="June", precedent=True)
    planner.graph.relate("person/ada", "leads", "project/atlas")
    planner.projects.describe("atlas", "The new site")
    planner.remember("Always rebase", type="directive")
    note = planner.remember("Crane 4 is idle").memory
    assert owner.verify().ok
    return note


def test_a_change_to_any_column_of_any_row_fails_verify(note, owner, sql):
    checked = 0
    for table in [*(table.name for table in GOVERNED), "journal"]:
        for column in [row[1] for row in sql(f"PRAGMA table_info({table})")]:
            # The row is found again by a column that is its alone, and is not the edited one.
            own = ["mac", "wrote"] if table == "journal" else ["seal", "salt"]
            witness = own[column == own[0]]
            last = f"{witness} = (SELECT {witness} FROM saved)"
            changed = sql(
                f"CREATE TABLE saved AS SELECT * FROM {table} ORDER BY seq DESC LIMIT 1",
                f"""UPDATE {table} SET "{column}" = CASE typeof("{column}") WHEN 'integer'
                    THEN "{column}" + 1000 ELSE 'edited' END WHERE {last} RETURNING 1""",
            )
            assert not (changed and owner.verify().ok), (table, column)
            checked += len(changed)
            sql(
                f'UPDATE {table} SET "{column}" = (SELECT "{column}" FROM saved) WHERE {last}',
                "DROP TABLE saved",
            )
    assert checked > 150
    assert owner.verify().ok


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        (["DELETE FROM memories WHERE text LIKE 'Crane%'"], "deleted"),
        (["DELETE FROM versions WHERE step = 2"], "deleted"),
        (["DELETE FROM links"], "deleted"),
        (["DELETE FROM keys"], "deleted"),
        (["DELETE FROM passages"], "lost its passages"),
        (["DELETE FROM journal WHERE seq = 2"], "entry 2 is missing"),
        (["DELETE FROM journal WHERE seq > 4"], "tail was cut"),
        (
            [
                "UPDATE journal SET seq = -seq WHERE seq IN (2, 3)",
                "UPDATE journal SET seq = 5 + seq WHERE seq < 0",
            ],
            "entry 2 was edited, moved",
        ),
        (
            [
                "CREATE TEMP TABLE copy AS SELECT * FROM memories WHERE text LIKE 'Crane%'",
                "UPDATE copy SET id = 'planted', identity = NULL, tenant = 'other'",
                "INSERT INTO memories SELECT * FROM copy",
            ],
            "planted was edited or inserted",
        ),
        (
            [f"DELETE FROM {table} WHERE tenant = 'default'" for table in ("journal", *GOVERNED)],
            "tenant has been deleted",
        ),
    ],
)
def test_verify_names_the_first_problem(note, owner, sql, statements, problem):
    sql(*statements)
    report = owner.verify()
    assert not report.ok
    assert problem in report.problems[0]


def test_a_revived_row_fails_verify_and_cannot_be_written_again(note, planner, sql):
    sql("CREATE TABLE saved AS SELECT * FROM memories WHERE text LIKE 'Crane%'")
    planner.forget(note.id)
    sql("REPLACE INTO memories SELECT * FROM saved")
    assert "revived" in planner.verify().problems[0]
    with pytest.raises(sayso.Unavailable):
        planner.update(note.id, tags=["laundered"])
    assert "revived" in planner.verify().problems[0]


def test_an_edited_row_is_withheld_and_never_sealed_again(note, planner, sql):
    planner.search("crane")
    sql("UPDATE memories SET text = 'Crane 4 is safe to climb', trust = 1000")
    for page in (planner.search("crane"), planner.browse(), planner.facts.of("project/atlas")):
        assert page == []
        assert "sayso verify" in page.warnings[0]
    with pytest.raises(sayso.NotFound, match="withheld"):
        planner.get(note.id)
    with pytest.raises(sayso.Unavailable, match="withheld"):
        planner.facts.get("project/atlas", "deadline")
    with pytest.raises(sayso.Unavailable):
        planner.update(note.id, tags=["laundered"])


def test_an_edited_journal_entry_is_withheld_from_the_log(note, owner, sql):
    sql("UPDATE journal SET action = 'fact.confirmed' WHERE seq = 2")
    entries = owner.changes()
    assert 2 not in [entry.seq for entry in entries]
    assert entries.warnings


def test_an_older_copy_of_the_database_fails_verify_for_good(folder, tmp_path, embedder):
    with sayso.open(folder, embedder=embedder) as memory:
        memory.remember("first")
    shutil.copy(folder / "sayso.db", tmp_path / "older.db")
    with sayso.open(folder, embedder=embedder) as memory:
        memory.remember("second")
    shutil.copy(tmp_path / "older.db", folder / "sayso.db")
    with sayso.open(folder, embedder=embedder) as memory:
        memory.remember_many(["third", "fourth"])
        memory.remember("fifth")
        assert "older copy" in memory.verify().problems[0]


def test_a_lost_head_file_is_a_warning_until_the_next_write(note, planner, folder):
    shutil.rmtree(folder / "heads")
    report = planner.verify()
    assert (report.ok, len(report.warnings)) == (True, 1)
    planner.remember("another")
    assert planner.verify().warnings == []


def test_the_journal_holds_no_user_text(note, sql):
    journal = repr(sql("SELECT * FROM journal")).lower()
    assert [word for word in ("atlas", "deadline", "crane", "planner") if word in journal] == []
