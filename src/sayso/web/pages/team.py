"""The agents at work: tasks, messages, presence, checkpoints and logs."""

from starlette.responses import Response

from sayso.core.errors import InvalidInput
from sayso.core.team_records import LogLevel, Priority, TaskStatus
from sayso.governance.caller import OWNER_NAME
from sayso.web.routing import Section
from sayso.web.templating import counted
from sayso.web.visit import Visit

section = Section()

_IN_A_COLUMN = 20
_SHOWN = 50


@section.shows("/team")
def board(visit: Visit) -> Response:
    tasks, only = visit.memory.tasks, visit.query["status"]
    if only:
        columns = {only: tasks.list(status=only, limit=_SHOWN, cursor=visit.cursor)}
    else:
        columns = {status: tasks.list(status=status, limit=_IN_A_COLUMN) for status in TaskStatus}
    return visit.page("team/board.html", columns=columns, priorities=list(Priority))


@section.does("/team/tasks")
def add_task(visit: Visit) -> Response:
    details = visit.form.given("description", "assignee", "priority", "due_at")
    task = visit.memory.tasks.create(visit.form["title"], **details)
    return visit.done("The task is on the board.", warnings=task.warnings)


@section.shows("/team/tasks/{id}")
def task(visit: Visit) -> Response:
    tasks = visit.memory.tasks
    return visit.page("team/task.html", task=tasks.get(visit.id), steps=tasks.history(visit.id))


@section.does("/team/task")
def steer_task(visit: Visit) -> Response:
    tasks, form = visit.memory.tasks, visit.form
    match form["step"]:
        case "comment":
            tasks.comment(visit.id, form.exact("body"))
            return visit.done("Your comment is added.")
        case "assign":
            task = tasks.assign(visit.id, form.optional("assignee"))
        case "cancel":
            task = tasks.cancel(visit.id)
        case "reopen":
            task = tasks.reopen(visit.id)
        case _:
            raise InvalidInput("step: must be comment, assign, cancel or reopen")
    whose = f", for {task.assignee}" if task.assignee else ""
    return visit.done(f"The task is {task.status}{whose}.", warnings=task.warnings)


@section.shows("/team/messages")
def messages(visit: Visit) -> Response:
    listed = visit.memory.messages.list(limit=_SHOWN, cursor=visit.cursor)
    return visit.page("team/messages.html", messages=listed)


@section.does("/team/messages")
def send(visit: Visit) -> Response:
    form = visit.form
    sent = visit.memory.messages.send(form["to"], form.exact("body"), **form.given("subject"))
    return visit.done("Sent.", warnings=sent.warnings)


@section.shows("/team/agents")
def agents(visit: Visit) -> Response:
    listed = visit.memory.agents.list()
    listed[:] = sorted(
        (agent for agent in listed if agent.name != OWNER_NAME), key=lambda agent: not agent.online
    )
    return visit.page("team/agents.html", agents=listed)


@section.does("/team/agents/rename")
def rename(visit: Visit) -> Response:
    agent = visit.memory.agents.rename(visit.form["name"], visit.form["new_name"])
    return visit.done(f"It is now called {agent.name}.")


@section.does("/team/agents/remove")
def remove(visit: Visit) -> Response:
    gone = visit.memory.agents.remove(visit.form["name"])
    keys, tasks = counted(gone.keys_revoked, "key"), counted(gone.tasks_freed, "task")
    return visit.done(f"Removed {gone.name}: {keys} ended, and {tasks} freed.")


@section.shows("/team/checkpoints")
def checkpoints(visit: Visit) -> Response:
    status = visit.query.optional("status")
    listed = visit.memory.checkpoints.list(status=status, limit=_SHOWN, cursor=visit.cursor)
    return visit.page("team/checkpoints.html", checkpoints=listed)


@section.shows("/team/logs")
def logs(visit: Visit) -> Response:
    activity = visit.memory.activity
    return visit.page(
        "team/logs.html",
        lines=activity.logs(cursor=visit.cursor, **visit.query.given("level", "author")),
        events=activity.events(newest_first=True, limit=20, **visit.query.given("author")),
        levels=list(LogLevel),
    )
