"""What can be told about the bundled workflows without n8n. tests/n8n runs them."""

import json
import re

import pytest
from click.testing import CliRunner

from receiver import workflows
from receiver.cli import main

every_workflow = pytest.mark.parametrize("name", workflows.names())


def shipped(name):
    return json.loads(workflows.workflow(name, workflows.SHIPPED_URL))


def node(workflow, name):
    return next(node for node in workflow["nodes"] if node["name"] == name)


def command(*arguments, **environment):
    return CliRunner().invoke(main, ["workflow", *arguments], env=environment)


@every_workflow
def test_the_receivers_address_is_in_one_place(name):
    text = workflows.workflow(name, "https://log.example.com/flightlog/")
    assert re.findall(r"https?://[^\"]*", text) == ["https://log.example.com/flightlog/v1/runs"]


@every_workflow
def test_no_node_refers_to_a_credential(name):
    # n8n refuses to start a workflow whose node names a credential that it cannot find by id or name.
    assert [node["name"] for node in shipped(name)["nodes"] if "credentials" in node] == []


@every_workflow
def test_every_node_is_connected_and_every_reference_names_a_node(name):
    workflow = shipped(name)
    nodes = {node["name"] for node in workflow["nodes"] if not node["type"].endswith("stickyNote")}
    targets = re.findall(r'"node": "([^"]+)"', json.dumps(workflow["connections"]))
    assert {*workflow["connections"], *targets} == nodes
    assert set(re.findall(r"\$\('([\w ]+)'\)", json.dumps(workflow))) <= nodes


@every_workflow
def test_every_node_lies_under_a_note_and_clear_of_the_others(name):
    nodes = shipped(name)["nodes"]
    notes = [(*n["position"], n["parameters"]) for n in nodes if n["type"].endswith("stickyNote")]
    places = [n["position"] for n in nodes if not n["type"].endswith("stickyNote")]
    for x, y in places:
        assert any(0 < x - left < p["width"] and 0 < y - top < p["height"] for left, top, p in notes)
        assert sum(abs(x - other_x) < 112 and abs(y - other_y) < 112 for other_x, other_y in places) == 1


@pytest.mark.parametrize("name", ["support-agent", "assistant"])
@pytest.mark.parametrize(
    "part", ["Describe run", "Flightlog", "Recorded?", "Open outbox", "Not recorded yet"]
)
def test_the_agents_record_just_as_the_snippet_does(name, part):
    ours, snippets = node(shipped(name), part), node(shipped("snippet"), part)
    assert (ours["parameters"], ours.get("onError")) == (snippets["parameters"], snippets.get("onError"))


@every_workflow
def test_all_make_the_same_outbox(name):
    assert (
        node(shipped(name), "Open outbox")["parameters"]
        == node(shipped("resend"), "Open outbox")["parameters"]
    )


def test_the_snippet_has_no_code_node_and_no_name():
    snippet = shipped("snippet")
    assert not any(node["type"].endswith(".code") for node in snippet["nodes"])
    assert "name" not in snippet  # pasting it would rename the builder's workflow


def test_the_command_prints_the_support_agent_pointed_at_this_receiver():
    printed = json.loads(command(FLIGHTLOG_URL="http://flightlog:8480").stdout)
    assert printed["name"] == "Support agent"
    assert node(printed, "Flightlog")["parameters"]["url"] == "http://flightlog:8480/v1/runs"


def test_an_unknown_name_gets_the_list_of_names():
    result = command("agent")
    assert result.exit_code == 2
    assert all(name in result.stderr for name in workflows.names())
