"""Workflows for the tests: the bundled ones, and agents as a builder would make them."""

import json
import uuid

from receiver import workflows

AI, CORE = "@n8n/n8n-nodes-langchain.", "n8n-nodes-base."
CHAT, AGENT = "When chat message received", "AI Agent"

OPENAI = {"__rl": True, "mode": "id", "value": "gpt-4.1-mini"}
MODELS = {  # the node's default name, type and version, and the model
    "openai": ("OpenAI Chat Model", "lmChatOpenAi", 1.2, OPENAI),
    "responses": ("OpenAI Chat Model", "lmChatOpenAi", 1.3, OPENAI),  # n8n only estimates its tokens
    "groq": ("Groq Chat Model", "lmChatGroq", 1, "llama-3.3-70b-versatile"),
    "openrouter": ("OpenRouter Chat Model", "lmChatOpenRouter", 1, "openai/gpt-4.1-mini"),
}
CREDENTIAL_TYPES = {
    AI + "lmChatOpenAi": "openAiApi",
    AI + "lmChatGroq": "groqApi",
    AI + "lmChatOpenRouter": "openRouterApi",
    CORE + "telegram": "telegramApi",
    CORE + "telegramTrigger": "telegramApi",
}


class Workflow(dict):
    """A workflow's JSON. Each method that adds a node returns the node's name."""

    id: str  # once n8n has it

    @classmethod
    def empty(cls, name, **settings):
        return cls(name=name, nodes=[], connections={}, settings={"executionOrder": "v1", **settings})

    @property
    def trigger(self):
        return next(node for node in self["nodes"] if node["type"].endswith("Trigger"))

    @staticmethod
    def credential_type(node):
        return CREDENTIAL_TYPES.get(node["type"]) or node["parameters"].get("genericAuthType")

    def node(self, name):
        return next(node for node in self["nodes"] if node["name"] == name)

    def add(self, name, kind, version, parameters=None, after=None, output=0, **settings):
        node = {"id": str(uuid.uuid4()), "name": name, "type": kind, "typeVersion": version}
        position = [240 * len(self["nodes"]), 0]
        self["nodes"].append({**node, "position": position, "parameters": parameters or {}, **settings})
        if after:
            self.link(after, name, output=output)
        return name

    def link(self, source, target, kind="main", output=0):
        outputs = self["connections"].setdefault(source, {}).setdefault(kind, [])
        outputs.extend([] for _ in range(output + 1 - len(outputs)))
        outputs[output].append({"node": target, "type": kind, "index": 0})

    def remove(self, name):
        """Take out a model, tool or memory."""
        self["nodes"].remove(self.node(name))
        del self["connections"][name]

    def chat(self, name=CHAT, **options):
        parameters = {"public": True, "mode": "webhook", "options": {"responseMode": "lastNode", **options}}
        return self.add(name, AI + "chatTrigger", 1.4, parameters)

    def code(self, name, code, after, output=0):
        return self.add(name, CORE + "code", 2, {"jsCode": code}, after, output)

    def loop(self, after):
        """Loop Over Items, one item a pass. Output 1 is the loop, and output 0 follows it."""
        return self.add("Loop Over Items", CORE + "splitInBatches", 3, {"options": {}}, after)

    def agent(
        self, after, output=0, name=AGENT, version=3.1, prompt=None, on_error="stopWorkflow", **options
    ):
        parameters = {"options": {"returnIntermediateSteps": True, **options}}
        if prompt:
            parameters |= {"promptType": "define", "text": prompt}
        return self.add(name, AI + "agent", version, parameters, after, output, onError=on_error)

    def model(self, provider="openai", agent=AGENT, name=None):
        default_name, kind, version, model = MODELS[provider]
        name = self.add(name or default_name, AI + kind, version, {"model": model, "options": {}})
        self.link(name, agent, "ai_languageModel")
        return name

    def calculator(self, agent=AGENT, name="Calculator"):
        self.link(self.add(name, AI + "toolCalculator", 1), agent, "ai_tool")
        return name

    def tool(self, name, code, agent=AGENT):
        """A Code tool. Its JavaScript reads the model's input from `query`."""
        self.add(name, AI + "toolCode", 1.3, {"description": name, "jsCode": code})
        self.link(name, agent, "ai_tool")
        return name

    def describe(self, name, value):
        """Fill in a field of the node Describe run, or add one."""
        fields = self.node("Describe run")["parameters"]["assignments"]["assignments"]
        if name not in [field["name"] for field in fields]:
            fields.append({"id": name, "name": name, "type": "string"})
        next(field for field in fields if field["name"] == name)["value"] = value

    def paste_snippet(self, url, agent=AGENT):
        """Paste the bundled snippet after an agent, and return its last node."""
        snippet = bundled("snippet", url)
        self["nodes"] += snippet["nodes"]
        self["connections"] |= snippet["connections"]
        self.link(agent, "Describe run")
        if self.node(agent)["onError"] == "continueErrorOutput":
            self.link(agent, "Describe run", output=1)
        return "Agent's answer"


def bundled(name, url):
    return Workflow(json.loads(workflows.workflow(name, url)))


def support_agent(url):
    """The bundled support agent, with its chat made public so that a test can reach it."""
    workflow = bundled("support-agent", url)
    workflow.trigger["parameters"]["public"] = True
    return workflow


def assistant(url, user):
    """The bundled assistant, open to one Telegram user."""
    workflow = bundled("assistant", url)
    workflow.trigger["parameters"]["additionalFields"]["userIds"] = str(user)
    return workflow


def chat_agent(name="My agent", provider="openai", **agent):
    """A chat, an agent, a model and the Calculator under n8n's default names. It has no Flightlog node."""
    workflow = Workflow.empty(name)
    workflow.agent(after=workflow.chat(), **agent)
    workflow.model(provider)
    workflow.calculator()
    return workflow
