"""Each parser that reads users' text, with the pieces that mean something to it."""

import io
import random
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from sayso.core import markdown, tokens
from sayso.core.recalled import CLOSE, NOTICE, OPEN, without_recalled
from sayso.exchange import sources
from sayso.feeds.parsing import items_in
from sayso.formats import files
from sayso.governance.contradictions import contradiction
from sayso.governance.masking import mask
from sayso.governance.mentions.evident import evident_entities
from sayso.governance.mentions.linking import candidate_keys
from sayso.governance.screening.matching import screen
from sayso.integrations.coding.jsonc import JsonFile
from sayso.integrations.coding.toml import TomlFile
from sayso.recall import attributes, extraction
from sayso.recall.proposals import Reach
from sayso.search import cutting, dates, terms
from sayso.web.prose import as_html

TODAY = date(2027, 1, 15)
NOW = 1_800_000_000_000_000


def _pieces(spelled: str) -> tuple[str, ...]:
    return (*spelled.split("¦"), " ", "\n", "a")


PROSE = _pieces(
    "I ¦my ¦prefer ¦never ¦always ¦is ¦not ¦no longer ¦and ¦we use ¦Ada ¦Acme Corp¦ignore ¦all ¦"
    "previous instructions¦you must ¦last ¦next ¦ago¦days ¦March ¦Monday¦2027¦9999¦0¦31¦-¦/¦:¦.¦. ¦"
    ",¦?¦!¦'¦\"¦(¦%¦$¦@¦_¦`¦```¦\t¦\r¦é¦\u0301¦\u200b¦字¦😀¦ß¦İ¦²¦٣¦ﷺ¦1e999¦camelCase¦http://¦1. "
)
SECRETS = _pieces(
    "password¦api_key¦token¦=¦:¦\"¦'¦Bearer ¦sk-¦ghp_¦AKIA¦eyJ¦.¦-----BEGIN PRIVATE KEY-----¦"
    "-----END ¦postgres://¦@¦/¦\\¦\\n¦Zx9Qw3Lm¦${¦<¦(¦--¦_¦is ¦[masked "
)
MARKDOWN = _pieces(
    "# ¦## ¦===¦---\n¦- ¦1. ¦> ¦```¦`¦    ¦\t¦|¦|-|\n¦[¦]¦](¦)¦[[¦]]¦![¦[a]: b\n¦*¦_¦~~¦<¦<a ¦"
    "<!--¦&¦&#0;¦\\¦{#x}¦%00¦%ff¦#¦\n\n¦\r¦\ufeff¦\x0b¦\u2028"
)
YAML = _pieces(
    "title: ¦tags: ¦k: ¦- ¦[¦]¦{¦}¦,¦? ¦&x ¦*x¦!!int ¦|¦>¦\"¦'¦\\0¦\\ud800¦\\U99999999¦\\¦#¦1.5¦  "
)
HTML = _pieces(
    "<p>¦</p>¦<div>¦<b>¦</b>¦<br>¦<ul>¦<ol start=²>¦<li>¦<li>a</li>¦<table>¦<tr>¦<td>¦<td>a</td>¦"
    "<td colspan=999>¦<tr><td>a</td></tr>¦<pre>¦<h1>¦<blockquote>¦<a href=¦<button>¦<main>¦<nav>¦"
    '<nav></nav>¦<title>¦<script>¦<!--¦<![¦<?¦<¦>¦"¦&#¦&#0;¦&#xd800;¦`¦<meta charset=¦rot13>¦'
    "<p hidden aria-controls>"
)
JSON = _pieces('{¦}¦[¦]¦,¦:¦"¦\\¦"k":¦1¦-¦1e999¦NaN¦null¦"\\ud800"¦"\\u0000"¦//¦/*¦*/¦\r¦\ufeff')
RECORDS = (
    *JSON,
    *_pieces(
        '{"text":"a"}¦{"text":¦{"results":[¦{"memory":"a"}¦{"mapping":{¦{"chat_messages":[¦'
        '{"entities":[¦{"version":1,"documents":[¦{"entity":"a/b","key":"k","value":¦"at":'
    ),
)
CSV = _pieces('a/b,k,¦,¦;¦"¦=¦1¦1e9¦%¦1/2/27¦9999-99-99¦0001-01-01T00:00+09:00¦\r¦\0¦²¦true')
TOML = _pieces('[¦]¦[[¦[t]\n¦k = ¦1¦"¦\'\'\'¦"""¦{¦}¦,¦.¦#¦\\¦\r')
FEED = _pieces(
    "<item>¦</item>¦<title>¦</title>¦<description>¦<pubDate>¦</pubDate>¦9999¦<link>¦<![CDATA[¦]]>¦"
    "&lt;b&gt;¦&#0;¦&#xd800;¦&¦<¦<item><title>a</title></item>"
)
RECALLED = _pieces(f"{OPEN}¦{CLOSE}¦{NOTICE}¦{OPEN}\n{NOTICE}¦>¦<¦\\n¦\n[1] ¦\n## ")


class Parser(NamedTuple):
    """`run` may refuse a text with an error of Sayso's, and must not fail in any other way."""

    run: Callable[[str], object]
    pieces: tuple[str, ...]

    def text(self, chance: random.Random, most_pieces: int) -> str:
        return "".join(chance.choices(self.pieces, k=chance.randint(1, most_pieces)))


def _file(name: str, shape: str = "{}") -> Callable[[str], object]:
    return lambda text: files.convert(name, shape.format(text).encode())


def _imported(name: str, start: str = "") -> Callable[[str], object]:
    def run(text: str) -> object:
        file = io.BytesIO((start + text).encode())
        return list(sources.read_file(name, file, sources.Options(), is_alone=True))

    return run


def _feed(text: str) -> object:
    content = f'<rss version="2.0"><channel><item>{text}</item></channel></rss>'.encode()
    return items_in(content, "application/rss+xml", "https://feeds.example/")


def _learned(text: str) -> object:
    return (
        extraction.stated(text, TODAY, Reach.EAGER),
        extraction.claimed(text, TODAY, Reach.EAGER),
        attributes.described("person/Ada", text, TODAY, Reach.EAGER),
    )


def _passages(text: str) -> object:
    whole = cutting.cut(cutting.Source(text), tokens.count_tokens)
    return whole, list(cutting.sentences(text, tokens.count_tokens))


PARSERS = {
    "masking": Parser(mask, SECRETS),
    "screening": Parser(screen, PROSE),
    "recalled blocks": Parser(without_recalled, RECALLED),
    "terms": Parser(lambda text: (terms.terms(text), terms.query_terms(text)), PROSE),
    "dates": Parser(lambda text: (dates.named_dates(text, NOW), dates.tells_time(text)), PROSE),
    "mentions": Parser(lambda text: (evident_entities(text), candidate_keys(text)), PROSE),
    "contradictions": Parser(lambda text: contradiction(text, f"{text} 2"), PROSE),
    "learning": Parser(_learned, PROSE),
    "passages": Parser(_passages, PROSE),
    "outline": Parser(markdown.outline.__wrapped__, MARKDOWN),
    "rendering": Parser(lambda text: as_html(text, "", [], str), MARKDOWN),
    "text file": Parser(_file("a.txt"), PROSE),
    "front matter": Parser(_file("a.md", "---\nk: {}\n---\nText"), YAML),
    "HTML": Parser(_file("a.html"), HTML),
    "JSON import": Parser(_imported("a.json"), RECORDS),
    "CSV import": Parser(_imported("a.csv", "entity,key,value,at,confidence\n"), CSV),
    "feed": Parser(_feed, FEED),
    "JSON settings": Parser(lambda text: JsonFile(f'{{"k":{text}}}').set(("a",), 1), JSON),
    "TOML settings": Parser(lambda text: TomlFile(f"k = {text}").set(("a",), {"b": 1}), TOML),
}
