"""flightlog rules"""

import click

from receiver.checks import KINDS
from receiver.cli.opening import any_project, in_project, transaction
from receiver.cli.output import json_option, print_json, print_table
from receiver.run import Problem
from receiver.store import projects
from receiver.store import rules as store

for_workflow = click.option("--workflow", help="A workflow's name or id. Without it: all of the project's.")


@click.group()
def rules() -> None:
    """Set what the checks expect of a workflow. A rule applies from the next run on."""


def add_rule(project: str, workflow: str | None, kind: str, value: str, topic: str | None = None) -> None:
    if not value.strip() or (topic is not None and not topic.strip()):
        raise Problem("A rule cannot be blank.")
    with transaction() as session:
        rule_id = store.add(session, projects.get(session, project).id, workflow, kind, value.strip(), topic)
    click.echo(f"Rule {rule_id} is set.")


@rules.command()
@click.argument("topic")
@click.argument("tool")
@for_workflow
@in_project
def require(topic: str, tool: str, workflow: str | None, project: str) -> None:
    """A question that mentions TOPIC must lead to a call of TOOL."""
    add_rule(project, workflow, "required_tool", tool, topic)


@rules.command()
@click.argument("value")
@for_workflow
@in_project
def fact(value: str, workflow: str | None, project: str) -> None:
    """VALUE, such as the shop's phone number, needs no source."""
    add_rule(project, workflow, "known_fact", value)


@rules.command()
@click.argument("kind", type=click.Choice(sorted(KINDS), case_sensitive=False))
@for_workflow
@in_project
def off(kind: str, workflow: str | None, project: str) -> None:
    """Turn a check off."""
    add_rule(project, workflow, "check_off", kind)


@rules.command("list")
@any_project
@json_option
def list_rules(project: str | None, as_json: bool) -> None:
    """List the rules."""
    with transaction() as session:
        rows = store.listed(session, project)
    (print_json if as_json else print_table)(rows)


@rules.command()
@click.argument("rule_id", metavar="ID", type=int)
def remove(rule_id: int) -> None:
    """Remove a rule."""
    with transaction() as session:
        if not store.remove(session, rule_id):
            raise Problem(f"There is no rule {rule_id}. See `flightlog rules list`.")
    click.echo(f"Rule {rule_id} is removed.")
