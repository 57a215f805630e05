import random

import pytest

import sayso


def found(hits):
    return [hit.memory.text for hit in hits]


def test_no_query_is_a_syntax_error(planner):
    note = planner.remember("Nia's run-book is ops/db.md").memory
    for query in ["where's Nia’s run-book?", "ops/db.md", "db.md", "runbook"]:
        assert found(planner.search(query, mode="keyword")) == [note.text]
    odd = [
        '"',
        "NOT",
        "a:b",
        "*",
        "",
        "a AND",
        "(",
        "%_\\",
        "\0",
        "\ud800",
        "32 May 0000",
        "x " * 9000,
    ]
    for query in odd:
        assert planner.search(query, mode="keyword") == []
        assert found(planner.search(query)) in ([], [note.text])


SPELLINGS = {
    "下周三在杭州开会": ["杭州", "什么时候开会"],
    "東京タワーへ行きました": ["タワー"],
    "서울에서 회의가 있습니다": ["서울"],
    "Le café de Zoë à Łódź": ["cafe", "ZOE", "lodz", "cafe\u0301"],
    "Die Straße ist gesperrt": ["strasse"],
    "मुझे किताबें पसंद हैं": ["किताबें"],
    "Call getUserById first": ["get_user_by_id", "getuserbyid", "user"],
    r"Logs live in C:\srv\app\error.log": ["error.log", "srv/app"],
    "Mail ivo@example.org about deployments": ["ivo@example.org", "deployment"],
    "ｆｕｌｌｗｉｄｔｈ letters": ["fullwidth"],
}


def test_words_are_found_however_they_are_spelled(planner):
    planner.remember_many(list(SPELLINGS))
    for text, queries in SPELLINGS.items():
        for query in queries:
            assert found(planner.search(query, mode="keyword"))[:1] == [text], query


FILTERS = [
    ({"kinds": ["fact"]}, lambda m: m.facts.set("a/b", "c", "the odd one")),
    ({"entity": "A/B"}, lambda m: m.facts.set("a/b", "c", "the odd one")),
    ({"thread": "t"}, lambda m: m.threads.append("t", "the odd one")),
    ({"type": "procedure"}, lambda m: m.remember("the odd one", type="procedure")),
    ({"tags": ["X", "y"]}, lambda m: m.remember("the odd one", tags=["x", "y", "z"])),
    (
        {"metadata": {"a": {"b": 2}}},
        lambda m: m.remember("the odd one", metadata={"a": {"b": [1, 2]}}),
    ),
    ({"author": "coder"}, lambda m: m.remember("the odd one")),
    (
        {"since": "2020-01-01", "until": "2020-12-31"},
        lambda m: m.remember("the odd one", at="2020-06-01"),
    ),
    ({"min_trust": "agent"}, lambda m: m.remember("the odd one")),
]


def test_every_filter_applies_before_the_limit(connect):
    crowd = {"tags": ["x"], "metadata": {"a": {"b": "2"}}, "trust": 0.5}
    planner, coder = connect(agent="planner"), connect(agent="coder")
    planner.remember_many([{"text": f"odd odd crane {n}", **crowd} for n in range(450)])
    for filters, write in FILTERS:
        target = write(coder).memory
        for mode in sayso.SearchMode:
            assert [
                hit.memory for hit in planner.search("odd crane", limit=1, mode=mode, **filters)
            ] == [target]
        assert planner.browse(**filters) == [target]
        coder.forget(target.id)


def test_one_long_memory_cannot_crowd_out_the_rest(planner):
    planner.remember(
        " ".join(f"The crane lifted crate {n} onto the crane dock." for n in range(4000))
    )
    planner.remember_many([f"note {n} mentions a crane among many other words" for n in range(5)])
    assert len(planner.search("crane", mode="keyword")) == 6


def test_a_hit_says_why_it_ranked(planner):
    planner.remember_many(["Crane 4 is idle", "The ferry is late"])
    hit = planner.search("idle crane")[0]
    assert {"keywords", "meaning"} <= hit.why.keys()
    assert hit.score == pytest.approx(sum(hit.why.values()), abs=0.01)


def test_higher_trust_ranks_first_among_equals(planner, owner):
    owner.remember("Deploys go out on Monday")
    planner.remember("Deploys go out on Friday", trust="external")
    assert found(planner.search("deploys", mode="keyword"))[0].endswith("Monday")


def test_without_a_model_writes_and_keywords_work_and_say_so(planner, embedder):
    embedder.broken = True
    assert "embedder is down" in planner.remember("Crane 4 is idle").warnings[0]
    hits = planner.search("crane")
    assert (found(hits), len(hits.warnings)) == (["Crane 4 is idle"], 1)
    with pytest.raises(sayso.Unavailable):
        planner.search("crane", mode="semantic")

    embedder.broken = False
    assert "not embedded yet" in planner.search("crane").warnings[0]
    planner.remember("The next write catches up")
    hits = planner.search("crane idle", mode="semantic")
    assert (found(hits)[0], hits.warnings) == ("Crane 4 is idle", [])


@pytest.mark.parametrize(("name", "width"), [("other", 32), ("other", 64), ("words", 96)])
def test_a_change_of_model_is_noticed_and_reindexing_resumes(planner, embedder, name, width):
    planner.remember_many([f"parcel number {n}" for n in range(5)])
    embedder.name, embedder.width = name, width
    hits = planner.search("parcel 3")
    assert found(hits)[0] == "parcel number 3"
    assert "sayso reindex" in hits.warnings[0]
    steps = [planner.reindex(limit=3) for _ in range(3)]
    assert [(step.embedded, step.remaining) for step in steps] == [(3, 2), (2, 0), (0, 0)]
    hits = planner.search("parcel number 3", mode="semantic")
    assert (found(hits)[0], hits.warnings) == ("parcel number 3", [])
    assert planner.verify().ok


def test_a_bulk_write_can_commit_first_and_embed_after(planner, embedder):
    planner.threads.extend("t", ["Crane 4 is idle"], embed=False)
    assert (embedder.seen, planner.status().unembedded) == ([], 1)
    assert found(planner.search("crane", mode="keyword")) == ["Crane 4 is idle"]
    assert planner.reindex().embedded == 1


@pytest.mark.real_model
class TestWithTheRealModel:
    def test_a_write_is_found_by_meaning_at_once(self, planner, coder):
        planner.remember_many(["Invoices are paid monthly", "The printer needs toner"])
        coder.search("boat departure")
        planner.remember("The ferry leaves at dawn")
        assert found(coder.search("boat departure"))[0] == "The ferry leaves at dawn"

    def test_an_exact_identifier_ranks_first(self, planner):
        codes = [f"QX-{number}" for number in range(7600, 7900)]
        planner.remember_many([f"Error {code}: the pump stalled during start-up" for code in codes])
        planner.remember_many(["The solver uses C++", "The editor uses C#", "The driver uses C"])
        assert "QX-7741" in planner.search("QX-7741")[0].text
        assert "QX-7741" in planner.search("why did the pump report qx7741 at start-up?")[0].text
        assert planner.search("C#")[0].text == "The editor uses C#"
        assert planner.search("what uses c++?")[0].text == "The solver uses C++"

    def test_the_end_of_a_long_text_is_as_findable_as_its_start(self, planner):
        words = ["ledger", "audit", "quarter", "revenue", "forecast", "margin", "vendor", "budget"]
        choose = random.Random(1).choices
        filler = " ".join(" ".join(choose(words, k=12)) + "." for _ in range(250))
        text = f"Feed the cat at seven. {filler} The spare key is under the blue pot"
        note = planner.remember(text).memory
        planner.remember_many([f"Reminder {n}: water the office plants" for n in range(30)])
        for query, passage in [
            ("how do I get in if locked out", "blue pot"),
            ("pet meal time", "cat"),
        ]:
            hit = planner.search(query)[0]
            assert (hit.memory.id, hit.memory.text) == (note.id, text)
            assert passage in hit.text
            assert len(hit.text) < 2000

    def test_a_stray_word_does_not_hide_the_passage_that_answers(self, planner):
        filler = " ".join(f"Vendor {n} sent the quarterly forecast." for n in range(90))
        text = f"One margin stands out. {filler} The spare key is under the blue pot"
        planner.remember(text)
        planner.facts.set("project/atlas", "notes", text)
        planner.threads.append("t", text)
        hits = planner.search("how do I get in if locked out")
        assert ["blue pot" in hit.text for hit in hits] == [True] * 3
        assert "stands out" in planner.search("which margin stands out?")[0].text

    def test_of_two_statements_of_one_thing_the_newer_ranks_first(self, planner):
        planner.remember("The report is due in March")
        planner.remember("The report is due in June")
        planner.remember("Bram runs the chess club")
        assert found(planner.search("when is the report due?"))[:2] == [
            "The report is due in June",
            "The report is due in March",
        ]

    def test_a_short_answer_is_found_through_the_question_before_it(self, planner):
        lines = ["morning", "hi", "where did you park the van?", "behind the bakery", "ok", "lol"]
        lines += ["want lunch later?", "sure", "the soup place is good", "fine by me"]
        planner.threads.extend(
            "chat",
            [{"text": text, "speaker": ("Odile", "Ivo")[n % 2]} for n, text in enumerate(lines)],
        )
        assert "behind the bakery" in found(planner.search("Where did Ivo leave the van?", limit=2))

    def test_the_speaker_and_date_that_a_question_names_count(self, planner):
        for speaker, day in [("Odile", "2022-03-05"), ("Ivo", "2022-03-05"), ("Ivo", "2022-08-10")]:
            planner.threads.append(
                f"{speaker} {day}", "I had the boiler serviced", speaker=speaker, at=day
            )
        for when, month in [("in August 2022", 8), ("on 5 March", 3), ("on 10.08.2022", 8)]:
            turn = planner.search(f"What did Ivo have fixed {when}?")[0].memory
            assert (turn.speaker, turn.at.month) == ("Ivo", month)

    def test_a_speakers_turns_do_not_crowd_out_a_fact_about_them(self, planner):
        chatter = [
            f"I spent {n} hours in the garden and then cooked a big dinner" for n in range(40)
        ]
        planner.threads.extend("chat", [{"text": text, "speaker": "Ivo"} for text in chatter])
        planner.facts.set("person/ivo", "allergy", "peanuts")
        assert planner.search("What is Ivo allergic to?")[0].memory.kind == "fact"


def test_a_question_about_obligation_favours_a_constraint(planner):
    rule = planner.remember("Invoices go out signed", type="constraint").memory
    planner.remember("Invoices go out monthly")
    assert planner.search("How should invoices go out?")[0].memory == rule
    assert "rule" not in planner.search("How do invoices go out?")[0].why


def test_an_answer_takes_on_more_of_a_question_before_it_than_of_a_statement(planner):
    for thread, lead in [("asked", "Which glaze for the kiln?"), ("told", "Glaze for the kiln.")]:
        planner.threads.extend(thread, [{"text": lead}, {"text": "the green one"}])
    replies = [hit for hit in planner.search("kiln glaze") if hit.text == "the green one"]
    assert [hit.memory.thread for hit in replies] == ["asked", "told"]
    assert [hit.why["coverage"] for hit in replies] == [2, 2]


def test_a_turn_that_gives_a_name_or_a_number_comes_before_a_vague_one(planner):
    said = ["I flew to Lisbon", "I flew on 12", "Thanks, Ivo, I flew", "I flew to town"]
    for thread, text in enumerate(said):
        planner.threads.append(str(thread), text)
    hits = planner.search("flew", mode="keyword", kinds=["turn"])
    assert set(found(hits)[:2]) == set(said[:2])
    assert ["vague" in hit.why for hit in hits] == [False, False, True, True]


def test_prose_that_resembles_the_best_matches_moves_up_and_the_best_stays(planner):
    def prose(subject, kilns):
        return " ".join([f"{subject}{letter}" for letter in "abcdefghij"] * 5 + ["kiln"] * kilns)

    texts = [
        prose("clay", 9),
        prose("clay", 8),
        prose("clay", 7),
        prose("rent", 6),
        prose("clay", 4),
    ]
    planner.remember_many(texts)
    hits = planner.search("kiln")
    assert (hits[0].text, hits[-1].text) == (texts[0], texts[3])
    assert hits[-1].why["feedback"] < 0
    assert sum(hit.why.get("feedback", 0) for hit in hits) == pytest.approx(0, abs=0.01)
