"""Projects, with the rules that their runs are checked by."""

from dataclasses import dataclass

from receiver.run import Problem, RequiredTool, Rules, Run
from receiver.store import rules
from receiver.store.database import Row, Session

DEFAULT = "default"
DEMO = "demo"
_NO_RULES = Rules()


@dataclass(frozen=True, slots=True)
class Project:
    id: int
    name: str
    revision: int
    rules: list[Row]

    def rules_for(self, run: Run) -> Rules:
        if not self.rules:
            return _NO_RULES
        names = {"", (run.workflow_id or "").casefold(), (run.workflow_name or "").casefold()}
        mine = [rule for rule in self.rules if (rule["workflow"] or "").casefold() in names]
        return Rules(
            tuple(
                RequiredTool(rule["topic"], rule["value"]) for rule in mine if rule["kind"] == "required_tool"
            ),
            tuple(rule["value"] for rule in mine if rule["kind"] == "known_fact"),
            frozenset(rule["value"] for rule in mine if rule["kind"] == "check_off"),
        )


def get(session: Session, name: str) -> Project:
    row = session.one("SELECT id, name, revision FROM project WHERE name = %s", [name])
    if row is None:
        raise Problem(
            f"There is no project called {name!r}; there is {', '.join(names(session))}. "
            "`flightlog keys add NAME --role ingest --project PROJECT` makes one."
        )
    return Project(**row, rules=rules.listed(session, name))


def ensure(session: Session, name: str) -> Project:
    if not 0 < len(name.strip()) <= 100 or not name.isprintable():
        raise Problem("A project's name must be 1 to 100 printable characters.")
    session.run("INSERT INTO project (name) VALUES (%s) ON CONFLICT DO NOTHING", [name])
    return get(session, name)


def names(session: Session) -> list[str]:
    return [row["name"] for row in session.all("SELECT name FROM project ORDER BY id")]
