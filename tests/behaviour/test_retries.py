import pytest

import sayso


def test_a_retry_of_a_call_that_changed_nothing_changes_nothing(planner, owner):
    note = planner.remember("Gate closes at nine").memory
    first = planner.remember("Gate closes at nine", request_id="a")
    planner.forget(note.id)
    assert planner.remember("Gate closes at nine", request_id="a") == first
    assert (first.outcome, planner.browse()) == ("unchanged", [])
    with pytest.raises(sayso.InvalidInput, match="request_id"):
        planner.remember("Gate closes at ten", request_id="a")
    assert owner.verify().ok
