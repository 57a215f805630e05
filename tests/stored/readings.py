"""What a store says through the public API: recorded with a fixture, and asked again later."""

import json
from dataclasses import asdict, is_dataclass
from operator import attrgetter

from sayso import Status

# These come first, since reading adds to them.
_OF_ACTIVITY = "activity.usage activity.events activity.logs activity.queries agents.list"
_OF_THE_STORE = "keys.list members.list peers.list feeds.list signers.list invites.list changes"
_OF_THE_TENANT = """
    disputes.list disputes.reliability precedents.list rules.list revocations.list inbox.list
    provisional.list projects.list threads.list graph.entities messages.list
    tasks.list checkpoints.list maintenance.list merges.list tenants.list
"""


def take(owner):
    """Each reading is a call, its caller and its answer. An archive keeps those `exported`."""
    readings = []

    def read(call, *, who=(), exported=True, **arguments):
        reading = {"call": call, "arguments": arguments, "who": dict(who), "exported": exported}
        readings.append(reading | {"answer": ask(owner, reading)})
        return readings[-1]["answer"]

    for call in (*_OF_ACTIVITY.split(), *_OF_THE_STORE.split()):
        assert read(call, exported=False), f"{call} shows nothing"
    read("changes", store_wide=True, exported=False)
    answers = {call: read(call) for call in _OF_THE_TENANT.split()}
    assert all(answers.values()), [call for call, answer in answers.items() if not answer]
    for status in Status:
        for memory in read("browse", status=status, limit=100):
            if status != Status.PURGED:
                read("history", id=memory["id"])
            if memory["kind"] == "document":
                for call in ("documents.get", "documents.outline", "documents.links"):
                    read(call, id=memory["id"])
    for group in ("tasks", "checkpoints"):
        for each in answers[f"{group}.list"]:
            read(f"{group}.history", id=each["id"])
    atlas = {"project": "atlas"}
    read("browse", expired=True)
    read("browse", who={"tenant": "acme"})
    read("browse", who={"agent": "coder", **atlas}, limit=100)
    read("messages.inbox", who={"agent": "coder", **atlas})
    read("inbox.list", status="rejected")
    read("facts.get", who=atlas, entity="project/atl", key="deadline")
    read("facts.get", who=atlas, entity="PERSON/ada", key="home", as_of="2021-01-01")
    read("graph.related", who=atlas, entity="project/atlas")
    read("threads.read", who=atlas, thread="standup")
    return readings


def ask(owner, reading):
    answer = attrgetter(reading["call"])(owner.using(**reading["who"]))(**reading["arguments"])
    assert not getattr(answer, "warnings", None)
    return json.loads(json.dumps(answer, default=_plain))


def within(answer, recorded):
    """Leave out the fields that records have gained since `recorded` was taken."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {name: within(answer[name], recorded[name]) for name in answer.keys() & recorded}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(within, answer, recorded))
    return answer


def _plain(value):
    return asdict(value) if is_dataclass(value) else value.isoformat()
