"""Reading prose without a model: its sentences, its telling words, and whether it is chatter."""

import re
from collections.abc import Iterator

from sayso.core.names import fold
from sayso.search.terms import STOP_WORDS, terms

_CODE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bSt\.)(?<!\bMrs\.)"
    r"(?<!\b[A-Z]\.)(?<!^\d\.)(?:(?<=[.!?])|(?<=[.!?][\"”)]))\s+|(?<=[。！？])"
)
_WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|avoid|hates?|dislikes?|stop(?:ped)?|quit)\b|n['’]t\b", re.I
)
_ASKING = re.compile(
    r"\W*(?:(?:what|which|who|where|when|why|how)(?:['’]s|\s(?:\w+\s)?(?:is|are|was|were|do|does"
    r"|did|can|should))|(?:can|could|would|will|do|did)\s(?:you|we|i)|remind me)\b[^.!]*$",
    re.I,
)
# Asking about one's own past, as opposed to asking about the world.
_PERSONAL = re.compile(
    r"\b(?:my|our|mine|we|remember|remind|recall|last time|earlier|previously)\b"
    r"|\b(?:did|do|was|am|have|had|where) i\b|\bnear me\b|\bi (?:said|told|mentioned|asked)\b"
    r"|\byou (?:said|told|suggested|recommended|mentioned)\b|\bdid you\b",
    re.I,
)
_LONGEST_REMARK = 8
_SEEKING = re.compile(
    r"(?i:\b(?:what|which|who|where|when|why|how)\b[^!]{0,200}\?"
    r"|^\W*(?:what|which|who|where|when|why|how) (?:do|does|did|can|should|is|are|was|were)\b"
    r"|\b(?:about|our|we|need|want|remind|tell|show|find|give)\b)"
    r"|\w[_/.]\w|\d|\w,? (?!I\b)[A-Z]"
)
_SOCIABLE = re.compile(r"\b(?:you|your|yourself|me|i|that|so)\b|!", re.I)
_LAUGH = re.compile(r"a*(?:h[aei]){2,}h?|h?a+h*|heh|(?:lo+)+l+|m+|h+m+|o+h*|u+[hm]+|z+")

# Words that keep a conversation going, and are about nothing.
_PLEASANTRIES = """
    hi hello hey heya hiya howdy yo greetings sup bye goodbye goodnight farewell cya
    later soon ttyl thanks thank thx ty cheers appreciate grateful please pls welcome
    sorry apologies pardon excuse ok okay k kk alright right sure yes yeah yep yup nope
    nah fine agreed agree exactly indeed true correct absolutely definitely totally
    certainly course gotcha got understood understand noted good great nice cool awesome
    amazing perfect excellent wonderful lovely brilliant fantastic neat sweet super best
    better bad glad happy fair interesting funny hilarious helpful help kind crazy wow
    whoa oops ugh yay aw omg lmao rofl brb btw np lgtm huh meh phew well anyway anyways
    whatever really actually quite pretty much lot lots bunch ton million bit little
    still ever never always sounds looks seems makes sense see talk chat speak catch
    meet hear say said tell ask know think guess mean wonder hope wish feel like love
    miss go going gone get come back ahead carry keep continue proceed take care let
    need want try wait hold hang give check done ready worries worry problem mind
    nothing something anything everything thing things stuff one way up down out off on
    now next new long else enough around away even yet maybe perhaps sec second moment
    minute start begin forget explain expect kidding friend buddy mate dude man guys
    folks everyone ping pong gonna wanna gotta u ur ya im s t m d re ve ll don doesn
    didn isn wasn won aren haven hola bonjour salut merci gracias danke hallo ciao
    grazie obrigado namaste 你好 谢谢 こんにちは ありがとう 안녕하세요 привет спасибо
"""
# What small talk is about. These do count in a question about oneself.
_LIGHT_TOPICS = """
    morning afternoon evening night day today tonight tomorrow week weekend time weather life job
    work luck fun joke question tired bored sleepy busy hungry sleep dreams congrats congratulations
    monday tuesday wednesday thursday friday saturday sunday
"""
_IDLE = frozenset(terms(" ".join(STOP_WORDS)))
_POLITE = frozenset(terms(_PLEASANTRIES))
_LIGHT = frozenset(terms(_LIGHT_TOPICS))
_UNTELLING = _IDLE | _POLITE


def sentences(text: str) -> Iterator[str]:
    """Yield the sentences of a text's own prose, leaving out code and quoted lines."""
    for line in _CODE.sub("", text).splitlines():
        if not line.lstrip().startswith(">"):
            yield from filter(None, map(str.strip, _SENTENCE_END.split(line.strip())))


def is_question(sentence: str) -> bool:
    return sentence.rstrip('"”)!').endswith(("?", "？")) or bool(_ASKING.match(sentence))


def is_negative(text: str) -> bool:
    return bool(_NEGATION.search(text))


def is_personal(message: str) -> bool:
    return bool(_PERSONAL.search(message))


def plain(text: str) -> str:
    """Spell a text so that case, spacing and punctuation make no difference."""
    return " ".join(_WORD.findall(fold(text)))


def content(text: str) -> frozenset[int]:
    """Return the terms that are not mere grammar."""
    return frozenset(terms(text)) - _IDLE


def telling(text: str) -> frozenset[int]:
    """Return the terms that say what a text is about."""
    return frozenset(terms(text)) - _UNTELLING


def is_small_talk(text: str) -> bool:
    words = [word for word in _WORD.findall(text) if not _LAUGH.fullmatch(word.lower())]
    # "Thanksss" and "sooo" are drawn out for feeling; "Go" in mid-sentence is a name.
    about = telling(re.sub(r"([a-z])\1{2,}", r"\1", " ".join(words)))
    if about - _LIGHT or re.search(r"[a-z] Go\b", text):
        return False
    return not (about and is_personal(text) and any(map(is_question, sentences(text))))


def is_remark(message: str) -> bool:
    """Tell whether a message has the shape of small talk, though it has words of its own.

    No list holds every pleasantry. But they are short, name nothing and ask for nothing.
    """
    words, own = len(message.split()), len(telling(message) - _LIGHT)
    if words > _LONGEST_REMARK or own > 2 or _SEEKING.search(message):
        return False
    return own == 1 < words or bool(_SOCIABLE.search(message) or _POLITE & content(message))


def tells_something(text: str) -> bool:
    """Tell whether a turn holds more than questions and pleasantries."""
    said = list(sentences(text))
    if _CODE.search(text) or not said:
        return True
    return any(not is_question(each) and not is_small_talk(each) for each in said)
