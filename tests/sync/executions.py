"""Executions shaped as n8n 2.41's are. tests/n8n/test_sync.py reads real ones."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.bodies import a_run, step

AI = "@n8n/n8n-nodes-langchain."
START = 1_772_000_000_000
SYSTEM = "You are a support agent. Returns are accepted for 30 days."
QUESTION, ANSWER = "Where is order A-1042?", "Order A-1042 has shipped. It came to $184.50."
ORDER = '{"status":"shipped","total":184.5}'


@dataclass
class Tool:
    node: str = "Order Lookup"
    input: str = "A-1042"
    result: str = ORDER
    error: str | None = None


@dataclass
class Item:
    """The model's first call is served `tokens` in and 20 out, and each later one 100 more in."""

    question: str = QUESTION
    answer: str | None = ANSWER
    tools: list[Tool] = field(default_factory=lambda: [Tool()])
    error: str | None = None
    tokens: int = 200


class Execution(dict):
    def __init__(self, id=41, status="success", session="chat-1", **fields):
        self.session, self.clock, self.runs = session, START + id * 60_000, {}
        self.workflow = {"id": "wf1", "name": "Support agent", "nodes": [], "connections": {}}
        super().__init__(
            id=str(id),
            status=status,
            mode="webhook",
            workflowId="wf1",
            startedAt=_time(self.clock),
            stoppedAt=None if status == "running" else _time(self.clock + 50_000),
            data={"resultData": {"runData": self.runs}, "resumeToken": "resume-token"},
            workflowData=self.workflow,
        )
        self.update(fields)

    def node(self, name, kind, version=1, serves=None, link="main", **parameters):
        if name not in self.workflow["connections"]:
            self.workflow["nodes"].append(
                {"name": name, "type": kind, "typeVersion": version, "parameters": parameters}
            )
            self.workflow["connections"][name] = {link: [[]]}
        if serves:
            self.workflow["connections"][name][link][0].append({"node": serves, "type": link, "index": 0})

    def task(self, node, source, kind, outputs, given=None, error=None):
        self.clock += 10
        task = {
            "startTime": self.clock,
            "executionTime": 7,
            "executionIndex": sum(map(len, self.runs.values())),
            "executionStatus": "error" if error else "success",
            "source": [{"previousNode": source[0], "previousNodeRun": source[1]}] if source else [],
            **({"data": {kind: outputs}} if outputs else {}),
            **({"inputOverride": {kind: [[{"json": given}]]}} if given else {}),
            **({"error": {"message": error}} if error else {}),
        }
        self.runs.setdefault(node, []).append(task)
        return node, len(self.runs[node]) - 1

    def agent(
        self,
        *items,
        name="AI Agent",
        version=3.1,
        steps=True,
        stops=False,
        system=SYSTEM,
        history="",
        **model,
    ):
        """Add one pass of an agent. Its items take turns, as they do in Agent 3."""
        items = items or [Item()]
        self.node("Chat", AI + "chatTrigger", serves=name)
        options = {"systemMessage": "={{ $('Shop').item.json.policy }}"}
        self.node(name, AI + "agent", version, promptType="auto", options=options)
        asked = [{"json": {"chatInput": item.question, "sessionId": self.session}} for item in items]
        source, us = self.task("Chat", None, "main", [asked]), (name, len(self.runs.get(name, ())))
        prompts = [f"System: {system}{history}\nHuman: {item.question}" for item in items]
        reported = [[] for _ in items]
        for turn in range(max(len(item.tools) for item in items) + 1):
            for index, item in enumerate(items):
                if turn <= len(item.tools):
                    last = turn == len(item.tools)
                    said, error = (item.answer, item.error) if last else ("", None)
                    self.model(us, prompts[index], item.tokens + 100 * turn, said, error, **model)
            for index, item in enumerate(items):
                for tool in item.tools[turn : turn + 1]:
                    done = self._tool(us, tool, version)
                    request = {
                        "name": done["action"]["tool"],
                        "args": {"input": tool.input},
                        "id": str(self.clock),
                    }
                    prompts[index] += f"\nAI: {_compact([request])}\nTool: {done['observation']}"
                    reported[index].append(done)
        outputs = [[], []]
        for index, item in enumerate(items):
            result = {"output": item.answer, **({"intermediateSteps": reported[index]} if steps else {})}
            result = {**asked[index]["json"], "error": item.error} if item.error else result
            outputs[bool(item.error)].append({"json": result, "pairedItem": {"item": index}})
        self.task(name, source, "main", None if stops else outputs, error=items[-1].error if stops else None)
        return self

    def model(
        self,
        caller,
        prompt,
        tokens,
        said,
        error=None,
        kind="lmChatOpenAi",
        model="gpt-4.1-mini",
        counts="tokenUsage",
    ):
        self.node(model, AI + kind, serves=caller[0], link="ai_languageModel")
        given = {"messages": [prompt], "estimatedTokens": 33, "options": {"model": model}}
        result = {
            "response": {"generations": [[{"text": said}]]},
            counts: {"promptTokens": tokens, "completionTokens": 20},
        }
        self.task(model, caller, "ai_languageModel", [[{"json": given if error else result}]], given, error)

    def _tool(self, caller, tool, version):
        self.node(tool.node, AI + "toolCode", serves=caller[0], link="ai_tool")
        given = {"input" if version >= 3 else "query": tool.input}
        result = {"error": tool.error} if tool.error else {"response": tool.result}
        self.task(tool.node, caller, "ai_tool", [[{"json": result}]], given, tool.error)
        observation = _compact([result]) if version >= 3 else "" if tool.error else tool.result
        return step(tool.node.replace(" ", "_"), {"input": tool.input}, observation)

    def body(self, node_run=0, node_output=0, item_index=0, agent="AI Agent", **fields):
        """What the bundled node posts for one of the agent's items."""
        item = self.runs[agent][node_run]["data"]["main"][node_output][item_index]
        asked = self.runs["Chat"][self.runs[agent][node_run]["source"][0]["previousNodeRun"]]
        posted = {
            "execution_id": self["id"],
            "session_id": self.session,
            "node": agent,
            "node_run": node_run,
            "node_output": node_output,
            "item_index": item_index,
            "sent_at": self["stoppedAt"],
            "question": asked["data"]["main"][0][item["pairedItem"]["item"]]["json"]["chatInput"],
            "output": item["json"].get("output"),
            "error": item["json"].get("error"),
            "intermediate_steps": item["json"].get("intermediateSteps"),
        }
        return a_run(**posted | fields)


def _time(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()


def _compact(value):
    return json.dumps(value, separators=(",", ":"))
