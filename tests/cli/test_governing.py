def test_rules_and_the_review_in_bulk(cli):
    rule = cli.json("rules", "add", "flood-limit", "writes=1", "seconds=60", "--owner")
    assert rule["parameters"] == {"writes": 1, "seconds": 60}
    assert "writes=1 seconds=60" in cli("rules", "list", "--owner").stdout
    assert "tag: is required" in cli.error("rules", "add", "exclude_tag", "--owner")
    for text in "abc":
        cli("remember", text)
    assert "allow 1 writes" in cli("review", "list").stdout
    assert "Give one of" in cli.error("review", "approve", "--owner")
    assert len(cli.json("review", "approve", "--author", "agent", "--owner")) == 2
    cli("rules", "revoke", rule["id"][-8:], "--owner")
    assert cli.texts() == ["a", "b", "c"]


def test_why_revoke_and_undo(cli):
    lie = cli.json("remember", "A lie", "--agent", "rogue", "--source", "forum")["memory"]["id"]
    cli("remember", "Its summary", "--derived-from", lie)
    shown = cli("why", lie, "--owner").stdout
    assert all(word in shown for word in ("rogue", "forum", "Its summary"))
    assert "A lie" in cli("revoke", "--source", "forum", "--dry-run", "--owner").stdout
    assert len(cli.texts()) == 2
    revocation = cli.json("revoke", "--author", "rogue", "--owner")
    assert cli.texts() == []
    assert "rogue" in cli("revocations", "--owner").stdout
    cli("revocations", "undo", revocation["id"][-8:], "--owner")
    assert len(cli.texts()) == 2


def test_purge_and_erase_need_a_confirmation(cli):
    ids = [cli.json("remember", text, "--tag", "old")["memory"]["id"] for text in "abc"]
    assert "request-id" in cli.error("forget", *ids[:2], "--request-id", "once")
    assert cli.json("forget", *ids[:2])["count"] == 2
    assert "--yes" in cli("purge", "--tag", "old", "--owner", status=1).stderr
    assert "--yes" in cli("purge", ids[2], "--owner", status=1).stderr
    assert "--yes" in cli.error("erase", "default", "--owner")
    assert cli.json("purge", "--status", "trashed", "--yes", "--owner")["count"] == 2
    assert cli.texts() == ["c"]
    assert cli.json("purge", ids[2], "--yes", "--owner")["outcome"] == "purged"
    cli("erase", "default", "--yes", "--owner")
    assert cli.json("log", "--owner") == []


def test_notes_in_dispute_and_mentions(cli):
    cli("facts", "set", "person/odile", "team", "red")
    cli("remember", "Odile enjoys rowing")
    cli("remember", "Odile can't stand rowing")
    assert "Odile enjoys rowing" in cli("graph", "mentions", "person/odile").stdout
    cli("resolve", "--owner", input="p\n1\n")
    assert "Odile enjoys rowing" not in cli.texts()
    (precedent,) = cli.json("precedents", "list", "--owner")
    assert "overturned" in cli("precedents", "overturn", precedent["id"], "--owner").stdout
