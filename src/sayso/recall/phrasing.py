"""The English phrasings that state something lasting. Each must match from a clause's start."""

# ruff: noqa: E501

import re
from functools import cache
from typing import NamedTuple

from sayso.core.enums import NoteType
from sayso.core.patterns import deferred
from sayso.recall.proposals import Reach


def pattern(source: str) -> re.Pattern[str]:
    """Compile without regard to case. An apostrophe may be straight, curly or left out."""
    return deferred(re.sub("'(?!’)", "['’]?", source), re.IGNORECASE)


class Phrasing(NamedTuple):
    """With a `key`, it states a fact whose value is the group `value`."""

    type: NoteType
    pattern: re.Pattern[str]
    key: str | None = None


def any_of(words: str) -> str:
    return f"(?:{'|'.join(word.replace('_', ' ') for word in words.split())})"


_ADVERB = any_of(
    "really just also now still actually currently usually generally much strongly absolutely "
    "definitely personally recently finally all only mostly mainly normally do totally already"
)
SOFT = rf"(?:{_ADVERB} ){{0,2}}"
_I = rf"i {SOFT}"
I_AM = rf"(?:i'm|i am) {SOFT}"
_I_HAVE = rf"i(?:'ve| have)? {SOFT}"
_WE = rf"(?:we|the team|our team)(?:'ve| have| has)? {SOFT}"
_WE_ARE = rf"(?:we're|we are|we'll|we will|we'll be|we will be) {SOFT}"

_CAPITALISED = r"(?-i:(?!I\b)[^\W\da-z_])[\w&'’-]*(?:\.\w+)*(?!\w)"
PROPER = rf"{_CAPITALISED}(?: (?:(?:of|de|van|von|da|del|upon|&) )?{_CAPITALISED}){{0,4}}"
PLACE = rf"(?:the )?{PROPER}(?:, {PROPER})?"
# The rest of a clause, short of any reason or afterthought.
REST = r"[^,;:!?].{0,80}?(?=,? (?:now|these days|because|but|so|since|not|instead|by the way)\b|[,;!]\s|[.!]*$)"
# An object that means something away from its conversation.
THING = (
    r"(?!(?:it|that|this|these|those|them|you|your|yours|how|what|the way|the idea|the sound|him"
    r"|her|so|to (?:know|see|hear|ask|think)|hearing|seeing)\b)\S"
)
SUBJECT = (
    r"(?!(?:it|that|this|these|those|they|there|he|she|you|your|i|what|which|who|here|something"
    r"|(?:create|add|implement|generate|build|write|make|set up) (?:an?|me|some)"
    r"|someone|the (?:problem|issue|error|bug|thing|question|point|answer|result|output|reason))\b)"
    r"(?:[\w./#+`'’@:-]+ ){1,7}?"
)
_THIS_PROJECT = (
    r"(?:this|the|our|my) (?:[\w-]+ )?(?:project|repo|repository|codebase|app|service|team) "
)
_SPECIFIC = r".*?(?:\d|\w[/_.]\w|`|(?-i:\b[A-Z])\w)"
ROLE = (
    r"(?:[\w-]+ ){0,3}?(?:\w+(?:ist|ician|ographer|keeper|smith)|"
    + any_of(
        "engineer developer programmer designer manager director teacher lecturer professor "
        "student researcher doctor nurse surgeon midwife vet veterinarian paramedic lawyer "
        "solicitor accountant analyst consultant architect writer editor translator chef cook "
        "baker farmer pilot driver carpenter plumber mechanic librarian founder freelancer officer "
        "administrator admin lead owner coach firefighter cto ceo cfo sre dev beginner"
    )
    + r")\b"
)
_OWN_ATTRIBUTE = r"favou?rite [\w -]{2,30}?|preferred [\w -]{2,30}?|" + any_of(
    "time_?zone birthday date_of_birth email(?:_address)? phone(?:_number)? address pronouns "
    "native_language first_language mother_tongue nickname surname last_name job_title job role "
    "manager employer hometown blood_type shoe_size (?:\\w+_)?(?:username|handle)"
)
KIN = any_of(
    "wife husband partner spouse girlfriend boyfriend fianc\\w+ son daughter kids? child(?:ren)? "
    "mother mum mom father dad parents sister brother dog cat puppy boss doctor dentist landlord"
)
_TOOL_VERB = any_of(
    "use using run deploy store keep host write follow track manage build target support release "
    "ship test format pin name squash meet"
)
_ACTION = any_of(
    "run use call open click go set add edit execute type press first start stop restart check "
    "create make update bump tag push pull merge delete remove clear install copy send ask file "
    "submit email ping select hold turn switch log sign ssh apply build export take notify drain upload download enable disable change use connect choose enter write rebuild rerun"
)

_IDENTITY, _PREFERENCE = NoteType.IDENTITY, NoteType.PREFERENCE
_CONSTRAINT, _PROCEDURE, _KNOWLEDGE = NoteType.CONSTRAINT, NoteType.PROCEDURE, NoteType.KNOWLEDGE
_CAUTIOUS, _BALANCED, _EAGER = Reach

_FACTS = [
    ("name", rf"(?:my name(?: is|'s)|the name's|(?:you can |just |everyone |people |friends )?calls? me|i'm called|i go by) (?P<value>{PROPER})(?! (?:is|was)\b)"),
    ("name", r"my name is (?!(?:not|on|in|wrong|\w+(?:ed|ing))\b)(?P<value>[^\W\d]+)[.!]?$"),
    ("name", rf"{I_AM}(?P<value>{PROPER})(?=, (?:an?|the) )"),
    ("employer", rf"i(?:'ve| have)? (?:left|quit) {PROPER},? (?:and )?(?:{I_AM}(?:at|with)|{_I_HAVE}joined|joined|for) (?P<value>{PROPER})"),
    (
        "home",
        rf"(?:{_I}(?:live|reside) in|{I_AM}(?:based|living|located) in"
        rf"|(?:{_I_HAVE}|we(?:'ve| have)? (?=relocated))(?:moved|relocated|ended up moving)(?: back)?(?: from {PLACE})? to) (?P<value>{PLACE})",
    ),
    ("employer", rf"(?:{_I}work|{I_AM}working) (?:at|for) (?P<value>(?:the )?{PROPER})"),
    ("employer", rf"(?:{_I_HAVE}(?:joined|started (?:working |a (?:new )?job )?at)|{_I}(?:got|took|have) a (?:new )?job (?:at|with)) (?P<value>{PROPER})(?= as an? | (?:last|this) (?:week|month|year))"),
    ("timezone", rf"{I_AM}(?:on|in) (?:the )?(?P<value>{PROPER} time|(?-i:UTC|GMT|[A-Z]{{1,2}}[SDE]T)(?:[+-][\d:]+)?(?= time|\W*$| now))"),
    ("job", rf"(?:{_I}work|{I_AM}working) as an? (?P<value>.{{3,60}}?)(?= (?:at|for|in|now)\b|[,.!]|$)"),
    ("age", rf"(?:{I_AM}(?=\d+ years old)|{_I}turned )(?P<value>\d{{1,3}})\b"),
    ("", rf"my (?:new )?(?P<key>{_OWN_ATTRIBUTE}) (?:is|are) (?:now )?(?:on )?(?!not\b){THING[:-2]}(?P<value>{REST})"),
]  # fmt: skip

_NOTES = [
    (_CONSTRAINT, _CAUTIOUS, rf"(?:{I_AM}|my {KIN} is )(?:\w+ly )?(?:not |no longer )?(?:an? )?(?:allergic|vegetarian|vegan|pescatarian|diabetic|co?eliac|\w+[ -]intolerant|colou?r[ -]?blind|teetotal|deaf|pregnant|not allowed)\b"),
    (_CONSTRAINT, _CAUTIOUS, rf"{_I}have an? (?:[\w-]+ ){{1,3}}(?:allergy|intolerance)"),
    (_CONSTRAINT, _CAUTIOUS, rf"{_I}(?:can't|cannot|don't|do not|never|no longer) (?:eat|drink|drive|fly|take|work|travel|afford|lift|climb) {THING}|{_I}(?:can't|cannot) have (?:any )?\w+\W*$"),
    (_CONSTRAINT, _CAUTIOUS, rf"(?:you (?:should|must) |we (?:should |must )?)?(?:never|always|don't ever|do not ever) (?!(?:mind|been|a|an|the|here|so|good|great|nice|happy|glad|fun|there|have|had|thought|heard|seen|tried|knew|give up|forget|stop|love|\w+ed|\w{{3,}}ing)\b)[\w-]+ {THING}"),
    (_CONSTRAINT, _CAUTIOUS, rf"(?:we |you |{SUBJECT})(?:must(?:n't)?|may not|may only|shall|should (?:never|always)|(?:is|are)(?: not|n't| never) (?:allowed|permitted))\b(?! (?:have|be (?:so|really|very|quite|such|an?|the|pretty|tough|hard|wrong|broken|nice|great|fun|proud|tired|awful|incredible|awesome|wonderful|beautiful|special|difficult|\w+ing)|feel|admit|say)\b)"),
    (_CONSTRAINT, _BALANCED, rf"(?:(?:all|every|each|no) {SUBJECT}(?:needs?|should|has to|have to|requires?|may|can|goes|go)|{SUBJECT}(?:(?:is|are) (?:forbidden|banned|prohibited|mandatory|required|off[ -]limits)|(?:has|have) to (?:be|stay|run|pass|use|go|remain|work)|(?:can't|cannot|can never) (?:exceed|go over|leave|be (?:longer|more|larger))))\b"),
    (_CONSTRAINT, _BALANCED, rf"(?:we (?:can't|cannot|don't|do not|no longer) (?:use|allow|support|deploy|store|ship|accept|merge|spend) {THING}|(?:my|our|the) (?:\w+ )?(?:budget|limit|cap) (?:for [\w -]+ )?is\b.*\d|under no circumstances|(?:rule|policy|constraint|requirement): |no [\w -]+ (?:on \w+days|allowed|without|after \d|before \d))"),
    (_CONSTRAINT, _BALANCED, rf"(?:don't|do not|avoid|stop|only) (?!worry|forget|be\b|let|give up|quit)[\w-]+ {THING}.*\b(?:ever|again|anymore|any more|anywhere|in (?:this|our) (?:repo|repository|project|codebase))\b"),
    (_CONSTRAINT, _BALANCED, rf"(?:don't use|do not use|avoid using|stop using|make sure (?:to|you) (?:always|never)) {THING}"),
    (_CONSTRAINT, _BALANCED, rf"only (?:use|allow|deploy|merge|store|accept) {THING}|(?:don't|do not) (?:commit|push|deploy|merge|store|log|hard-?code|share|expose) {THING}|keep (?:[\w-]+ ){{1,3}}(?:under|below|within) \d|[^,]{{8,60}}, never (?:in|on|to|from|by) "),
    (_CONSTRAINT, _BALANCED, rf"(?:it's|it is) (?:\w+ )?(?:important|required|essential|critical|mandatory) that |we have an? (?:\w+ )?(?:limit|rule|policy|deadline|budget) |we (?:don't|do not) have (?:the |a |any )?budget|{I_AM}(?:not |never |un)available (?:on|after|before|during) |(?:i|we) (?:need|require) (?:all|every|everything)\b|(?:i|we) need (?:the|this|our|my) \w+ to (?:work|run|stay|support) (?!again|now)\w"),
    (_PREFERENCE, _BALANCED, rf"(?:i|we) (?:want to avoid|(?:don't|do not|never) want (?:any|you to))\b|(?:i'd|i would) (?:prefer|rather) (?:that |if )?you |{I_AM}(?:more of )?an? [\w-]+ person\b|{_I}(?:code|program|write code) in |use (?:british|american|metric|imperial) "),
    (_PREFERENCE, _CAUTIOUS, rf"(?:{_I}|i'd |i would |{_WE})(?:prefer|rather) {THING}"),
    (_PREFERENCE, _CAUTIOUS, rf"my (?:preference|go-to [\w ]+|\w+ of choice) (?:is|for)\b|{SUBJECT}(?:is|are) my (?:absolute |all-time )?(?:favou?rite|preferred|go-to)"),
    (_PREFERENCE, _BALANCED, rf"{_I}(?:like|love|enjoy|adore|favou?r|hate|dislike|detest|loathe|avoid|can't stand|cannot stand|(?:don't|do not|no longer) {SOFT}(?:like|enjoy|use|care for|prefer)) (?!(?:all )?the |his |their ){THING}"),
    (_PREFERENCE, _BALANCED, rf"{I_AM}(?:not |no longer )?(?:an? (?:big |huge )?fan of|keen on|fond of|into|partial to) {THING}"),
    (_PREFERENCE, _BALANCED, rf"(?:{_I}(?:use|go for|opt for|(?:always|never|usually|normally|tend to) (?:use|take|order|drink|book|pick|choose|want|write|fly|work|start|sit|pay|go for))|{_I_HAVE}(?:switched|stopped using|started using)(?: to| from)?) {THING}"),
    (_PREFERENCE, _BALANCED, r"(?:keep (?:your |the |all )?(?:answers|replies|responses|explanations)|(?:answer|reply|respond|talk to me|write to me) (?:only )?in (?-i:[A-Z])|i (?:want|need|'d like) (?:you to (?:always|never)|(?:all|your) (?:answers|replies|responses)))"),
    (_IDENTITY, _BALANCED, rf"{I_AM}(?:an?|the) {ROLE}"),
    (_IDENTITY, _BALANCED, rf"(?:{I_AM}(?:originally )?from|i come from|i grew up in|i was born (?:in|on)|i speak(?: fluent)?|i studied (?:\w+ )?at) {_SPECIFIC}"),
    (_IDENTITY, _BALANCED, rf"{I_AM}(?:left-handed|right-handed|married|single|divorced|retired|self-employed|responsible for|in charge of|fluent in|studying|majoring in|doing (?:an?|my) (?:phd|master's|degree|doctorate|apprenticeship))\b"),
    (_IDENTITY, _BALANCED, rf"i(?: have|'ve got) (?:an?|one|two|three|four|five|\d+) (?:[\w-]+ ){{0,2}}(?:{KIN}s?|twins|degree|phd)\b"),
    (_IDENTITY, _BALANCED, rf"my (?:\w+ )?{KIN}(?:'s (?:name|birthday) is|,? {PROPER},? (?:is|lives|works)| (?:is|are) (?:called|named|\d+|(?-i:[A-Z]))| lives in| works (?:at|as|for))"),
    (_IDENTITY, _BALANCED, rf"{_I}(?:(?:lead|manage|maintain|own|teach|drive) (?:an?|the|our)|run (?:an?|the|our) (?:[\w-]+ ){{0,3}}(?:team|business|company|shop|studio)|work (?:on|in|at|for an?|from|remotely|nights)|live (?:in|with|on|near|alone)|no longer (?:work|live))\b"),
    (_PROCEDURE, _CAUTIOUS, rf"(?:in order )?to (?!be\b|me\b|sum|clarify|start,|answer)[^,:]{{4,80}}(?:[,:] ?| (?=(?:you|we|run|first) ))(?:(?:you|we|i) )?(?:(?:just|always|should|must|can|need to|have to) )*(?:{_ACTION}\b|.*\bthen\b|$|\w+ (?:the|a|your) .*\band\b)"),
    (_PROCEDURE, _CAUTIOUS, r"(?:here's how|here is how|this is how|the (?:\w+ )?(?:way|steps|process|procedure|routine|fix|trick|workaround) (?:to|for)|(?:the|our|my) (?:[\w-]+ ){1,2}(?:process|procedure|routine|workflow|checklist)(?: is| goes|:))"),
    (_PROCEDURE, _BALANCED, rf"(?:before|after|when(?! i )|whenever|every time|each time) [^,]{{4,80}}, (?:(?:you|we) )?(?:(?:always|please|should|must|first) )*(?:{_ACTION}|never)\b"),
    (_PROCEDURE, _BALANCED, rf"(?:you can )?run \S+(?: \S+){{0,4}} (?:to(?! see| check (?:if|whether))|whenever|before (?:every|each)|after (?:every|each)) \w|(?:we|you|i) (?:can )?\w+ (?:[\w./-]+ ){{0,5}}by (?:first )?\w{{2,}}ing {THING}|{SUBJECT}(?:is|are) (?:run|built|deployed|generated|released|started) (?:with|by|using|via)\b"),
    (_PROCEDURE, _BALANCED, rf"first,? {_ACTION}\b.*\bthen\b.*\b(?:then|finally)\b|\w+ (?:[\w./-]+ ){{0,3}}by running {THING}"),
    (_KNOWLEDGE, _BALANCED, r"use (?!the |an? |my |your |this |that |it )[\w.+#-]+(?: [\w.+#-]+)? (?:for|as (?:the|our)) (?!this|that|it|now)\w|our (?:[\w-]+ ){1,2}is (?!\w+(?:ing|ed|en|ly)\b|down|up|slow|fast|fine|ready|empty|full|wrong|good|great|bad)[\w.+#-]+\W*$"),
    (_KNOWLEDGE, _CAUTIOUS, rf"(?:{_WE}(?:agreed|chose|chosen|picked(?! up)|went with)|(?:{_WE}|{_I_HAVE})(?:decided|opted|settled on|standardi[sz]ed on)) (?!(?:on |to do |with )?(?:it|this|that|them|you)\W*$)\S"),
    (_KNOWLEDGE, _CAUTIOUS, r"(?:final |the |our )?decision(?: is|:| was)|it was (?:decided|agreed)"),
    (_KNOWLEDGE, _BALANCED, rf"(?:{_WE_ARE}(?:going to )?|let's |let us |we should )(?:use|using|go with|going with|switch(?:ing)?|mov(?:e|ing)|migrat(?:e|ing)|stick(?:ing)? (?:with|to)|adopt(?:ing)?|standardi[sz](?:e|ing)|drop(?:ping)?|stor(?:e|ing)|host(?:ing)?|deploy(?:ing)? (?:to|on|with)) (?!(?:on|topics?|gears|subjects?)\b){THING}"),
    (_KNOWLEDGE, _BALANCED, rf"{_WE}(?:{_TOOL_VERB}|switched|migrated|moved|dropped|replaced|adopted|renamed|stopped using) {THING}"),
    (_KNOWLEDGE, _BALANCED, rf"(?:use|switch to|go with) {THING}.*\b(?:instead|rather than|not|for (?:all|every)|everywhere|in (?:this|our) (?:repo|repository|project|codebase))\b"),
    (_KNOWLEDGE, _BALANCED, rf"{_THIS_PROJECT}{SOFT}(?:uses|runs|targets|requires|needs|follows|supports|depends|is (?:written|built|hosted|called|deployed))\b"),
    (_KNOWLEDGE, _BALANCED, rf"{SUBJECT}{SOFT}(?:uses|runs (?:on|at|in|every)|listens on|lives? (?:in|at|under)|depends on|expires?|moved to|(?:is|are) {SOFT}(?:hosted|stored|kept|written|deployed|located|due|owned|maintained|scheduled|pinned))\b{_SPECIFIC}"),
    (_KNOWLEDGE, _BALANCED, rf"(?:the|our|my) (?!(?:\w+ )?(?:problem|issue|error|bug|thing|question|point|answer|result|output|reason|weather|time|code|file|line|function|value)\b)(?:[\w./'’-]+ ){{1,5}}?(?:is|are) {SOFT}(?:(?:on|at|in|called|named|every|port|version|room) )?(?:the )?(?:\d|[$€£`]|\S+[/_.]\w|(?-i:[A-Z]))"),
    (_CONSTRAINT, _EAGER, rf"(?:don't|do not|avoid|make sure|be sure to) (?!worry)\w+ {THING}|{SUBJECT}(?:should|needs? to|requires?)\b"),
    (_PREFERENCE, _EAGER, rf"(?:{_I}(?:want|usually|often|always|never)|i'd like|i would like) {THING}"),
    (_KNOWLEDGE, _EAGER, rf"(?:{I_AM}|{_WE_ARE})(?:an?|planning|learning|building|working|training|studying) {THING}|(?:my|our) (?:[\w'’-]+ ){{1,4}}(?:is|are|has|have) {THING}|{_I}(?:have|own|bought|play) {THING}"),
]  # fmt: skip


@cache
def phrasings(reach: Reach) -> list[Phrasing]:
    """Compile on first use, which a program that only reads never pays for."""
    return [
        *(Phrasing(_IDENTITY, pattern(source), key) for key, source in _FACTS),
        *(Phrasing(kind, pattern(source)) for kind, needs, source in _NOTES if needs <= reach),
    ]


# What may stand before a statement without changing it.
OPENER = pattern(
    r"(?:[-*•]\s+|(?:"
    + any_of(
        "hi hello hey oh ok okay so well also and but yes yeah no nope right great good thanks "
        "sorry wait hmm anyway btw by_the_way fyi just_so_you_know heads_up honestly personally "
        "actually please now these_days nowadays correction update scratch_that change_of_plans? "
        "on_second_thoughts? i_changed_my_mind i've_changed_my_mind i_was_wrong i_meant my_mistake "
        "one_more_thing as_i_said in_general as_a_rule important after_(?:some_|much_)?discussion "
        "for_context to_be_clear i_misspoke on_reflection typo oops agreed alright cool sure fine um+ uh+ like "
        "long_story(?:_short)? basically just_fyi for_what_it's_worth fwiw tbh to_be_honest ps "
        "reminder just_a_heads_up in_case_it_(?:helps|matters) you_should_know(?:_that)? "
        "i_(?:should|forgot_to)_(?:mention|say)(?:_that)? i_was_(?:gonna|going_to)_say turns_out"
    )
    + r")\b[\s,:;!.—–-]+)+"
)
# Asking outright for something to be kept.
KEEP_THIS = pattern(
    r"(?:remember(?: that|[:,]| (?=(?:i|we|my|our|the)\b))|note(?: that|:)|keep in mind(?: that|:)?"
    r"|don't forget that|for (?:the record|future reference)[,:]?)\s*"
)
PLEASE_KEEP = pattern(
    r"(?:can|could|would|will) you (?:please )?(?=remember that |always |never |stop \w+ing |.* from now on)"
)
INTRODUCTION = pattern(
    rf"(?:hi|hello|hey)(?: there)?\W+(?:i'm|i am|this is|it's) (?P<value>{PROPER})"
    r"(?: here| from [\w -]+)?[.!]?$"
)
# "..., right?" asks about all that comes before it.
TAG = pattern(r", (?:right|correct|no|yes|yeah|true|\w+n't (?:it|we|i|they|you))\W*$")
CONDITION = pattern("if ")
# What the speaker has done with.
GIVING_UP = pattern(
    r"(?:\b(?:(?:i|we)(?:'ve| have)? (?:\w+ly |just )?(?:left|quit|dropped|ditched|sold|abandoned|cancell?ed"
    r"|gave up(?: on)?|given up(?: on)?|gone off|went off|got rid of|stopped(?: \w+ing(?= \w))?)"
    r"|(?:moved|migrated|switched|moving|migrating|switching) (?:off(?: of)?|away from)|no longer use"
    r"|(?:don't|do not) use(?=.* any ?more)|(?:taken|took|takes|taking) over from)|^(?:forget|scrap)(?: about)?) "
    r"(?P<what>.+?)(?= (?:to|for|and|at|in|on|as|now|last|because|any ?more)\b|[,;!]|\.?$)"
)
# These mean nothing away from their conversation.
POINTING = pattern(r"\b(?:(?:the (?:first|second|third|last|other)|this|that) one|the above)\b")
FROM_NOW_ON = pattern(r"\b(?:from now on|going forward|in (?:the )?future|from here on)\b,?\s*")
# "For billing, we use..." states what follows the comma.
SETTING = pattern(
    r"(?:for|in|on|at|as|given|after|since|because of|due to|when it comes to) (?:[^,]{2,50}, |(?:[\w-]+ ){1,3}(?=(?:i|we) ))"
    r"|(?:in|for) this \w+,? |(?:\w+ ){0,3}(?:thing|note|reminder|update|rule)\b[^:]{0,30}: "
)
CHANGE_OF_MIND = pattern(
    r"\b(?:actually|correction|scratch that|change of plan|second thought|changed my mind|i meant"
    r"|on reflection|misspoke|typo|make that|(?:my|our|the) new|(?:has|have) changed|(?:pushed|bumped|raised|lowered|postponed|rescheduled|changed) (?:back )?to"
    r"|was wrong|my mistake|no longer|any ?more|instead|switch(?:ed|ing)?|moved|migrat\w+|replaced"
    r"|now|these days|nowadays|going forward|after all)\b|^(?:update|no|sorry|wait)\b[:,]|, not\b"
)
# Unlike the above, these can only refer to something that was just said.
RETRACTION = pattern(
    r"^\W*(?:(?:oh|hmm|no|wait|sorry)\W+)*(?:actually|correction|scratch that|change of plan"
    r"|on second thought|i(?:'ve)? changed my mind|i meant|i was wrong|my mistake|i misspoke|make that|on reflection)|instead\W*$"
)
UNSURE = pattern(
    r"^(?:if|unless|suppose|supposing|imagine|assume|assuming|say|let's say|pretend|what if)\b"
    r"|\b(?:maybe|perhaps|might|probably|possibly|hypothetically|not sure|i wonder|i wish|i guess"
    r"|for example|just kidding|jk|(?<!is )(?<!are )(?<!m )used to|right now|this time|this once|at the moment"
    r"|said|says|(?:people|they|some|docs) say|keeps saying|claims that|claimed|told me(?! (?:not )?to )"
    r"|according to|thinks|in (?:the|this|my) (?:novel|story|film|movie|book|play|game|dream|scenario))\b"
)
# The speaker means none of the turn.
IRONY = pattern(
    r"(?:^|\s)/s\W*$|🙄|\b(?:yeah,? right|oh,? (?:great|joy|wonderful|perfect|sure|fantastic|lovely|goody)"
    r"|what could (?:possibly )?go wrong|said no one|(?:just|only|i'm|i was) (?:kidding|joking)|sarcas(?:m|tic)"
    r"|because (?:that|who) (?:always|doesn't|went|worked)|just what i (?:needed|wanted))\b|(?:\.{3}|…) ?not\W*$"
    r"|\b(?:just|totally) love (?:it when|how|when|being|waiting|getting|having to)\b"
)
# A program's words, or a line of one.
OUTPUT = pattern(
    r"\W*(?:[\w.]*(?:error|exception|warning)|fatal|panic|failed|npm err|traceback)\b(?:\[\w+\]| \w*\d+)?[:!]"
    r"|(?:#|//|/\*|\$ |>>> |(?-i:assert|def|import|const|return) )|.*(?: [=!]==? |[{}]$|\);$)"
)
# After these, the rest of a turn is material to work on, and not the speaker's own word.
MATERIAL = pattern(
    r"\b(?:translate|rewrite|rephrase|proofread|paraphrase|summari[sz]e|role-?play|pretend|act as"
    r"|(?:fix|check|correct) (?:the|my) (?:grammar|spelling)|in character|just kidding"
    r"|write (?:me )?an? (?:\w+ )?(?:story|poem|bio|letter|dialogue|song))\b"
    r"|\b(?:e-?mail|message|text|review|article|post|letter|log|page|ticket|wrote|said|says|sent me)"
    r"\b[^:]{0,40}:(?:\s|$)"
)
NEXT_STEP = pattern(
    r"(?:then|next|after that|afterwards|finally|first|second|lastly)\b|\d+[.)] |[-*] "
)
EVENT = pattern(r"(?:i|we|my|our|the|yesterday|last \w+|tomorrow)\b")
AGREEMENT = pattern(
    r"\W*(?:(?:yes|yep|yeah)\W+)?(?:that(?:'s| is) (?:right|correct|true)|correct|exactly"
    r"|confirmed|you(?:'re| are) right)\W*$"
)
