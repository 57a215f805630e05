"""Seeded random input, made of the pieces that mean something to each of our parsers."""

import io
import json
import random
from contextlib import suppress
from difflib import unified_diff as by_difflib

import pytest

import sayso
from benchmarks.limits.parsers import JSON, MARKDOWN, PARSERS, PROSE, Parser
from sayso.core import aligning, markdown, tokens
from sayso.formats import files, json_records
from sayso.search import cutting


def texts(pieces, count, most_pieces=16):
    chance = random.Random(0)
    return (Parser(str, pieces).text(chance, most_pieces) for _ in range(count))


@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_answers_or_refuses(name):
    for text in texts(PARSERS[name].pieces, 150):
        with suppress(sayso.SaysoError):
            PARSERS[name].run(text)


@pytest.mark.parametrize("chunk", [1, 5, 1000])
def test_an_array_read_in_pieces_gives_the_items_that_python_reads_whole(monkeypatch, chunk):
    monkeypatch.setattr(json_records, "_CHUNK", chunk)
    items = [{text: [n, -n / 7, None, {"k": text}]} for n, text in enumerate(texts(JSON, 40))]
    items += [10**30, 1.5e-7, "]", True]
    whole = {"before": [{"results": [1]}], "results": items, "after": "]"}
    for value, wrapper in ((items, None), (whole, "results")):
        read = json_records.items_in(io.StringIO(json.dumps(value, indent=1)), wrapper)
        assert [json.loads(record) for _, record in read] == items


def test_an_outline_has_the_headings_and_links_that_the_whole_parse_has():
    for text in texts(MARKDOWN, 500, 30):
        text = f"Start\n\n{text}"
        parsed, outline = markdown.parser().parse(text), markdown.outline(text)
        levels = [int(t.tag[1]) for t in parsed if t.type == "heading_open" and not t.level]
        assert [heading.level for heading in outline.headings] == levels
        openings = (c for t in parsed for c in t.children or () if c.type == "link_open")
        targets = {link.target for each in openings if (link := markdown.link_source(each))}
        assert {link.target for link in outline.links} == targets


def test_the_passages_of_a_long_text_hold_all_of_it_in_order():
    chance = random.Random(0)
    text = " " * 13_000 + "".join(chance.choices(PROSE, k=10_000))
    parts = cutting.cut(cutting.Source(text), tokens.count_tokens)
    assert all(text.startswith(part.text, part.start) for part in parts)
    assert "".join("".join(part.text for part in parts).split()) == "".join(text.split())


def test_an_alignment_leads_from_one_version_to_the_other_and_keeps_what_was_not_edited():
    chance = random.Random(0)
    for length in (0, 1, 5, 30, 300, 2_000):
        old = [chance.choice(["\n", "---\n", f"{n}\n", f"{n}\n"]) for n in range(length)]
        new = old.copy()
        for _ in range(edits := length // 20 + 1):
            place = chance.randint(0, len(new))
            new[place : place + chance.randrange(3)] = ["new\n"] * chance.randrange(3)
        steps = aligning.Alignment(old, new).get_opcodes()
        rebuilt = (old[i:j] if step == "equal" else new[a:b] for step, i, j, a, b in steps)
        assert [line for lines in rebuilt for line in lines] == new
        assert sum(j - i for step, i, j, _, _ in steps if step != "equal") <= 2 * edits
        if length < 200:
            ours = aligning.unified_diff(old, new, "old", "new")
            assert list(ours) == list(by_difflib(old, new, "old", "new"))


def test_html_with_tags_left_open_and_odd_numbers():
    page = "<p>Open" * 1_000 + "<ol start=²><li>one<li hidden>no<li>two</ol>"
    page += "<table><tbody><tr><td colspan=2>a<tbody><tr><td>b<td>c</table>"
    text = files.convert("a.html", page.encode()).text
    assert text.count("Open\n\n") == 1_000
    assert text.endswith("1. one\n2. two\n\n| a | |\n| --- | --- |\n| b | c |\n")
