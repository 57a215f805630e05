from tests.cli import reference


def test_the_reference_is_not_stale():
    page = reference.PAGE.read_text("utf-8")
    assert page == reference.current_page(), "run: python3 run.py python -m tests.cli.reference"
    assert "**`sayso facts set ENTITY KEY VALUE`**" in page
