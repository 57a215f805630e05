"""The types of the arguments of teamwork and activity."""

from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from sayso.core import limits
from sayso.core.inputs import IS_TEXT, NOT_EMPTY, Name, Summary, Tags, Time, Title, member_of
from sayso.core.team_records import CheckpointStatus, Grouping, LogLevel, Priority, TaskStatus

DEFAULT_LEASE_SECONDS = 1_800
DEFAULT_SILENCE_SECONDS = 300
DEFAULT_INVITE_SECONDS = 86_400

_LONGEST_DURATION_SECONDS = 30 * 86_400

# What the actions of journal entries begin with.
_BUILT_IN = {
    *("fact", "note", "document", "turn", "memory", "relation", "alias", "project", "tenant"),
    *("key", "rule", "revocation", "journal", "activity", "sayso"),
    *("task", "message", "checkpoint", "profile", "member", "agent", "invite"),
}


def _own_type(name: str) -> str:
    start, dot, _ = name.lower().partition(".")
    if dot and start in _BUILT_IN:
        raise ValueError(f"names that begin with {start}. are Sayso's own; try one like build.done")
    return name


Body = Annotated[str, Field(max_length=limits.BODY), IS_TEXT, NOT_EMPTY]
Ids = Annotated[list[Name], Field(max_length=limits.PARENTS)]
Points = Annotated[list[Summary], Field(max_length=limits.POINTS)]
Seconds = Annotated[float, Field(ge=0.001, le=_LONGEST_DURATION_SECONDS, allow_inf_nan=False)]
Wait = Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS, allow_inf_nan=False)]
EventType = Annotated[
    str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.:-]{0,99}$"), AfterValidator(_own_type)
]

PriorityName = Annotated[str, member_of(Priority)]
TaskStatusName = Annotated[str, member_of(TaskStatus)]
CheckpointStatusName = Annotated[str, member_of(CheckpointStatus)]
LogLevelName = Annotated[str, member_of(LogLevel)]
GroupingName = Annotated[str, member_of(Grouping)]


class TaskDetails(TypedDict, total=False):
    description: Body | None
    expected_outcome: Body | None
    priority: PriorityName
    due_at: Time | None
    tags: Tags | None


class TaskEdit(TaskDetails, total=False):
    """What is left out stays, and None clears."""

    title: Title


class TaskFilters(TypedDict, total=False):
    """`agent` has claimed it or is assigned to it. It needs all the tags that are given."""

    status: TaskStatusName | None
    unfinished: bool
    agent: Name | None
    author: Name | None
    priority: PriorityName | None
    tags: Tags | None
    due_before: Time | None


class Progress(TypedDict, total=False):
    """What a checkpoint says. What is left out stays, and None clears.

    `silence` is the seconds without a save after which the work shows as interrupted.
    """

    step: Body | None
    next_steps: Points | None
    risks: Points | None
    notes: Body | None
    memory_ids: Ids | None
    task: Name | None
    thread: Name | None
    silence: Seconds
    private: bool
    everywhere: bool
    request_id: Name | None


class Profile(TypedDict, total=False):
    """What is left out stays, and None clears."""

    description: Summary | None
    capabilities: Tags | None
