"""Which agent each model call and tool call of an execution worked for."""

from bisect import bisect
from dataclasses import dataclass, field

from receiver.intake.execution.shapes import Execution, Item, Node, Result, Task, Workflow, decode

MODEL, TOOL, MEMORY = "ai_languageModel", "ai_tool", "ai_memory"
_AGENT = "n8n-nodes-langchain.agent"


@dataclass(slots=True)
class Call:
    node: Node
    task: Task
    inside: Task | None = None  # the agent's tool, parser or memory that made this call, if not the agent


@dataclass(slots=True)
class Pass:
    """One time that an agent node ran, for one item or several."""

    agent: Node
    index: int
    task: Task | None  # None: the execution ended while the agent was at work
    models: list[Call] = field(default_factory=list)
    tools: list[Call] = field(default_factory=list)


class Graph:
    def __init__(self, execution: Execution, workflow: Workflow, result: Result) -> None:
        self._execution, self._links, self._result = execution, workflow.connections, result
        self._nodes = {node.name: node for node in workflow.nodes}
        self._tasks: dict[str, list[Task]] = {}
        self._rounds: dict[str, list[Task]] = {}
        self._agents = {
            node.name
            for node in workflow.nodes
            if node.type.endswith(_AGENT) and not node.disabled and node.name not in (result.pin_data or ())
        }

    def passes(self) -> list[Pass]:
        if not self._agents:
            return []
        since = self._own_since()
        passes = {
            (name, index): Pass(self._nodes[name], index, task)
            for name in self._agents
            for index, task in enumerate(self._ran(name))
            if _has_outcome(task) and task.start_time >= since
        }
        for name, links in self._links.items():
            node = self._nodes.get(name)
            # A Model Selector logs each call of the model that it chose a second time.
            if node is None or node.kind == "modelSelector" or not links.keys() & {MODEL, TOOL}:
                continue
            for task in self._ran(name):
                if task.start_time >= since and (owner := self._owner(name, task)):
                    agent, index, inside = owner
                    ours = passes.setdefault((agent, index), Pass(self._nodes[agent], index, None))
                    if MODEL in links:
                        ours.models.append(Call(node, task, inside))
                    elif inside is None and (task.data or task.failure):
                        ours.tools.append(Call(node, task))
        for ours in passes.values():
            ours.models.sort(key=lambda call: call.task.order)
            ours.tools.sort(key=lambda call: call.task.order)
        return sorted(passes.values(), key=lambda ours: (ours.task is None, ours.task and ours.task.order))

    def inputs(self, ours: Pass) -> list[Item]:
        """The items that the agent was given."""
        source = ours.task and ours.task.caller
        if not (source and source.previous_node):
            return []
        tasks, index = self._ran(source.previous_node), source.previous_node_run or 0
        if not 0 <= index < len(tasks):
            return []
        outputs = self._links.get(source.previous_node, {}).get("main", [])
        wired = [
            n for n, links in enumerate(outputs) if any(to.node == ours.agent.name for to in links or ())
        ]
        # Once it has called a tool, Agent 3 says that its input came from output 0, whichever it was.
        wired.sort(key=lambda output: output != source.previous_node_output)
        return next((items for output in wired if (items := tasks[index].results("main", output))), [])

    def memory(self, agent: Node) -> Node | None:
        names = (name for name, links in self._links.items() if MEMORY in links)
        nodes = (self._nodes.get(name) for name in names if agent.name in self._served(name))
        return next((node for node in nodes if node and not node.disabled), None)

    def _ran(self, name: str) -> list[Task]:
        if name not in self._tasks:
            raw = self._result.run_data.get(name)
            tasks = [] if raw is None else decode(raw, list[Task | None])
            self._tasks[name] = [task or Task() for task in tasks]
        return self._tasks[name]

    def _own_since(self) -> float:
        """A retry, or a step run from the editor, starts with a copy of an earlier execution's tasks."""
        execution = self._execution
        if execution.started_at is None or not (execution.retry_of or execution.mode in ("manual", "retry")):
            return 0
        start = execution.started_at.timestamp() * 1000 - 1
        tasks = (task for name in self._result.run_data for task in self._ran(name))
        return start if any(task.start_time >= start for task in tasks) else 0

    def _served(self, name: str) -> list[str]:
        return [
            link.node
            for kind, outputs in self._links.get(name, {}).items()
            if kind.startswith("ai_")
            for links in outputs
            for link in links or ()
        ]

    def _owner(self, name: str, task: Task) -> tuple[str, int, Task | None] | None:
        """Follow a sub-node's task up to an agent's pass. None if it worked for another kind of node."""
        inside = None
        for _ in self._nodes:  # a bound, as links may form a ring
            parent, index = self._parent(name, task)
            if parent is None:
                return None
            tasks = self._ran(parent)
            if parent in self._agents:
                if MODEL not in self._links.get(name, ()):
                    index = self._asking_pass(parent, task, index)
                done = (n for n in range(index, len(tasks)) if _has_outcome(tasks[n]))
                return parent, next(done, len(tasks)), inside
            name, task = parent, tasks[index] if index < len(tasks) else task
            if MODEL not in self._links.get(name, ()):
                inside = task
        return None

    def _asking_pass(self, agent: str, task: Task, stated: int) -> int:
        """An agent used as a tool states its own run index as its caller's, so ask the model call before it."""
        if agent not in self._rounds:
            models = (name for name, links in self._links.items() if MODEL in links)
            calls = (
                call for name in models for call in self._ran(name) if call.caller.previous_node == agent
            )
            self._rounds[agent] = sorted(calls, key=lambda call: call.order)
        before = bisect(self._rounds[agent], task.order, key=lambda call: call.order)
        index = self._rounds[agent][before - 1].caller.previous_node_run if before else None
        return stated if index is None else max(index, 0)

    def _parent(self, name: str, task: Task) -> tuple[str | None, int]:
        served, source = self._served(name), task.caller
        stated = max(source.previous_node_run or 0, 0)
        if source.previous_node in served:
            served = [source.previous_node]
            if source.previous_node in self._agents and source.previous_node_run is not None:
                return source.previous_node, stated
        elif source.previous_node in self._agents and served:
            return source.previous_node, stated
        # Below an agent, n8n's run indexes are not reliable. The caller is the next one to end.
        ends = [
            (index != stated or other.start_time > task.start_time, other.end_time, parent, index)
            for parent in served
            for index, other in enumerate(self._ran(parent))
            if other.end_time >= task.end_time
        ]
        return min(ends)[2:] if ends else (next(iter(served), None), stated)


def _has_outcome(task: Task) -> bool:
    return task.failure is not None or bool(task.results("main") or task.results("main", 1))
