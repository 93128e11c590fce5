"""Bodies as n8n's HTTP Request node posts them."""

import json


def step(tool="Order_Lookup", given=None, observation='{"status":"shipped","total":184.5}', message=None):
    action = {
        "tool": tool,
        "toolInput": given or {"input": "A-1042"},
        "messageLog": [message] if message else [],
    }
    return {
        "action": action,
        "observation": observation if isinstance(observation, str) else json.dumps(observation),
    }


def a_run(**fields):
    """A clean run with one tool call. A field set to None is left out."""
    body = {
        "execution_id": "41",
        "workflow_id": "wf1",
        "workflow_name": "Support agent",
        "session_id": "chat-1",
        "node": "AI Agent",
        "question": "Where is order A-1042?",
        "output": "Order A-1042 has shipped. It came to $184.50.",
        "intermediate_steps": [step()],
        **fields,
    }
    return {name: value for name, value in body.items() if value is not None}
