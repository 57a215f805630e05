import random

import pytest

from sayso.governance.contradictions import contradiction, stances_of

CONFLICTS = [
    ("Odile enjoys rowing", "Odile can’t stand rowing.", "preference"),
    ("Ivo prefers tea to cocoa", "Ivo prefers cocoa over tea", "preference"),
    ("The crane needs a permit", "The crane doesn't need a permit", "negation"),
    ("Fenwick paid invoice 7", "Fenwick did not pay invoice 7", "negation"),
    ("Tracing is enabled in staging", "Tracing is disabled in staging", "negation"),
    ("Ivo is a nurse. Ivo drives.", "Ivo never drives", "negation"),
    ("The lock timeout is 90 seconds", "The lock timeout is two minutes", "number"),
    ("The fee for members is $1,200", "The member fee is 2k dollars", "number"),
    ("The proxy listens on port 81", "The proxy listens on port 82", "number"),
    ("The review is due on May 4th", "The review is due 6 May", "date"),
    ("The depot opens at 7", "The depot opens at 8:30 a.m.", "date"),
    ("Ivo lives in Porto", "Ivo lives in New York", "value"),
]
COMPATIBLE = [
    ("Bram is Fenwick's accountant", "Bram runs Fenwick's chess club"),
    ("Pump 17 is idle", "Pump 18 is idle"),
    ("Pump 17 is idle", "Pump 18 is not idle"),
    ("Plan A is approved", "Plan B is not approved"),
    ("Invoice 1041 was paid", "Invoice 1042 was paid"),
    ("note 1", "note 2"),
    ("Imported 40 rows in 3 seconds", "Imported 40 rows in 9 seconds"),
    ("Disk usage is 40%", "Disk usage is 45%"),
    ("The van was washed on 3 May", "The van was washed on 9 May"),
    ("The depot opens at 7 on Monday", "The depot opens at 9 on Saturday"),
    ("The lock timeout is 120 seconds", "The lock timeout is two minutes"),
    ("The tool needs Python 3.12", "The tool needs Python 3.12.4"),
    ("Ivo lives in Porto", "Ivo lives in Portugal"),
    ("Ivo doesn't hate tea", "Ivo doesn't like tea"),
    ("Ivo worked at Norvik", "Ivo does not work at Norvik"),
    ("Guests who are members pay", "Guests who are not members pay"),
    ("Private buckets are logged", "Public buckets are logged"),
    ("Checked pump 1. The valve is open.", "Checked pump 2. The valve is closed."),
    ("Ivo drives?", "Ivo never drives"),
    ("", ""),
]


@pytest.mark.parametrize(("one", "other", "kind"), CONFLICTS)
def test_a_conflict_is_named_and_shares_a_topic(one, other, kind):
    assert contradiction(one, other) == contradiction(other, one) == kind
    assert set(stances_of(one)) & set(stances_of(other))


@pytest.mark.parametrize(("one", "other"), COMPATIBLE)
def test_compatible_notes_do_not_conflict(one, other):
    assert contradiction(one, other) is contradiction(other, one) is None


@pytest.mark.parametrize("series", ["note {}", "Pump {} is idle", "Job {0} has {0} steps"])
def test_a_series_shares_no_topic(series):
    keys = [key for number in range(200) for key in stances_of(series.format(number))]
    assert len(set(keys)) == len(keys) >= 200


def test_any_words_give_a_symmetric_answer_that_topics_can_find():
    chance = random.Random(1)
    words = " ".join(text for pair in CONFLICTS + COMPATIBLE for text in pair[:2]).split()
    words += ["-", "²", "٣", ":", ".", "than", "no", "9" * 5_000, "不"]
    fired = 0
    for _ in range(3_000):
        one = chance.choice(CONFLICTS)[chance.randrange(2)].split()
        other = list(one)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(other) + 1)
            other[at : at + chance.randrange(2)] = [chance.choice(words)]
        one, other = " ".join(one), " ".join(other)
        assert len(stances_of(other)) <= 4
        assert contradiction(other, other) is None
        assert bool(contradiction(one, other)) == bool(contradiction(other, one))
        if contradiction(one, other):
            fired += 1
            assert set(stances_of(one)) & set(stances_of(other))
    assert fired
