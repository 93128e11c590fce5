"""A stand-in for OpenAI, OpenRouter and Groq that follows a script and notes the tokens it serves."""

import json
import time
import uuid
from dataclasses import dataclass


@dataclass
class Served:
    """One model call that was answered."""

    question: str
    system_message: str
    model: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    reasoning_tokens: int


def call(tool, input=None, **arguments):
    """A turn that calls one tool. Add two turns together to call both tools at once."""
    return [(tool, arguments or {"input": input})]


class ScriptedModel:
    url: str

    def __init__(self):
        self.scripts = {}
        self.served = []

    def script(self, question, *turns):
        """Each turn is `call(...)`, the text of the answer, or an HTTP status to fail with."""
        self.scripts[question] = turns
        return question

    def answer(self, path, request):
        responses_api = path.endswith("/responses")
        messages = request["input" if responses_api else "messages"]
        question, turn = self._next_turn(messages)
        if isinstance(turn, int):
            return turn, {"error": {"message": f"The scripted model answered {turn}."}}
        text, calls = (turn, []) if isinstance(turn, str) else ("", turn)
        served = Served(
            question=question,
            system_message="".join(_text(m) for m in messages if m.get("role") in ("system", "developer")),
            model=request["model"],
            input_tokens=100 + 40 * len(messages) + len(question),
            cached_tokens=64,
            output_tokens=20 + 7 * len(calls) + len(text) // 4,
            reasoning_tokens=8,
        )
        self.served.append(served)
        functions = [{"name": tool, "arguments": json.dumps(arguments)} for tool, arguments in calls]
        if responses_api:
            return 200, _response(served, text, functions)
        completion = _completion(served, text, functions)
        return 200, _streamed(completion) if request.get("stream") else completion

    def _next_turn(self, messages):
        """The turn follows from the tool results in the prompt, so a repeated request repeats it."""
        asked = max(i for i, message in enumerate(messages) if message.get("role") == "user")
        question = _text(messages[asked])
        results = sum(
            m.get("role") == "tool" or m.get("type") == "function_call_output" for m in messages[asked:]
        )
        for turn in self.scripts.get(question, ()):
            if not isinstance(turn, list) or results < len(turn):
                return question, turn
            results -= len(turn)
        return question, f"The script has no more turns for: {question}"


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _usage(served, input, output):
    return {
        f"{input}_tokens": served.input_tokens,
        f"{output}_tokens": served.output_tokens,
        "total_tokens": served.input_tokens + served.output_tokens,
        f"{input}_tokens_details": {"cached_tokens": served.cached_tokens},
        f"{output}_tokens_details": {"reasoning_tokens": served.reasoning_tokens},
    }


def _completion(served, text, functions):
    message = {"role": "assistant", "content": text or None}
    if functions:
        message["tool_calls"] = [
            {"index": i, "id": _id("call"), "type": "function", "function": function}
            for i, function in enumerate(functions)
        ]
    return {
        "id": _id("chatcmpl"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": served.model,
        "system_fingerprint": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if functions else "stop"}],
        "usage": _usage(served, "prompt", "completion"),
    }


def _streamed(completion):
    [choice] = completion["choices"]
    head = {**completion, "object": "chat.completion.chunk", "usage": None}
    end = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    chunks = [
        {**head, "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
        {**head, "choices": [end], "x_groq": {"usage": completion["usage"]}},
        {**head, "choices": [], "usage": completion["usage"]},
    ]
    return "".join(f"data: {event}\n\n" for event in [*map(json.dumps, chunks), "[DONE]"]).encode()


def _response(served, text, functions):
    """OpenAI's Responses API, unstreamed."""
    output = [{"type": "function_call", "id": _id("fc"), "call_id": _id("call"), **f} for f in functions]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output.append({"type": "message", "id": _id("msg"), "role": "assistant", "content": content})
    return {
        "id": _id("resp"),
        "object": "response",
        "status": "completed",
        "model": served.model,
        "output": output,
        "usage": _usage(served, "input", "output"),
    }
