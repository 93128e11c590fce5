"""A model node's task to a ModelCall."""

from typing import Any
from urllib.parse import urlsplit

from receiver.intake.execution.graph import MODEL, Call
from receiver.intake.execution.prompt import resolve
from receiver.intake.execution.shapes import Node, members
from receiver.intake.fields import count, decimal
from receiver.intake.usage import at, single
from receiver.run import ModelCall

# As genai-prices names them. Any other node is known by its own name: lmChatGroq is groq.
_PROVIDERS = {
    "alibabacloud": "alibaba",
    "awsbedrock": "aws",
    "azureopenai": "azure",
    "googlegemini": "google",
    "googlevertex": "google",
    "mistralcloud": "mistral",
    "moonshot": "moonshotai",
    "vercelaigateway": "vercel",
    "xaigrok": "x-ai",
}
# The OpenAI node is pointed at many other services.
_HOSTS = {
    "anthropic.com": "anthropic",
    "azure.com": "azure",
    "cerebras.ai": "cerebras",
    "deepseek.com": "deepseek",
    "fireworks.ai": "fireworks",
    "googleapis.com": "google",
    "groq.com": "groq",
    "mistral.ai": "mistral",
    "openai.com": "openai",
    "openrouter.ai": "openrouter",
    "perplexity.ai": "perplexity",
    "together.xyz": "together",
    "x.ai": "x-ai",
}


class ModelTask:
    def __init__(self, call: Call) -> None:
        self.node, self.task, self.inside = call.node, call.task, call.inside
        self.given = call.task.given(MODEL)
        self.failed = call.task.failure is not None  # its data then holds its input
        results = call.task.results(MODEL)
        self._result = members(results[0].json) if results and not self.failed else {}
        self._generation = at(self._result, ("response", "generations", 0, 0))

    @property
    def text(self) -> Any:
        return at(self._generation, ("text",))

    @property
    def configured(self) -> str | None:
        names = [at(self.given, ("options", key)) for key in ("model", "model_name", "deployment_name")]
        if name := next((name for name in names if name and isinstance(name, str)), None):
            return name
        chosen = self.node.settings.get("model") or self.node.settings.get("modelName")
        return resolve(chosen.get("value") if isinstance(chosen, dict) else chosen, {})

    def model_call(self) -> ModelCall:
        answered_as = at(self._generation, ("generationInfo", "model_name"))
        counts = self._result.get("tokenUsage")
        call = ModelCall(
            model=single(answered_as) if answered_as and isinstance(answered_as, str) else self.configured,
            provider=_provider(self.node, at(self.given, ("options", "configuration", "baseURL"))),
            reported_cost=decimal(at(counts, ("cost",))),
        )
        if counts is None and (counts := self._result.get("tokenUsageEstimate")):
            call.estimated = True
        call.input_tokens = count(at(counts, ("promptTokens",)))
        call.output_tokens = count(at(counts, ("completionTokens",)))
        if call.input_tokens == 0:  # of a streamed Gemini reply, n8n keeps only what the last chunk added
            call.input_tokens, call.estimated = count(self.given.get("estimatedTokens")), True
        return call


def _provider(node: Node, address: Any) -> str | None:
    name = node.kind.lower().removeprefix("lm").removeprefix("chat")
    if name != "openai":
        return _PROVIDERS.get(name, name) if node.kind.startswith("lm") else None
    if not (address and isinstance(address, str)):
        return name
    return _HOSTS.get(".".join((urlsplit(address).hostname or "").split(".")[-2:]))
