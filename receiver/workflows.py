"""The n8n workflows that ship with Flightlog."""

import json

from receiver.settings import BUNDLED

FOLDER = BUNDLED / "n8n_workflows"
SHIPPED_URL = "http://127.0.0.1:8480"  # each file has it once, in its Flightlog node


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def workflow(name: str, url: str) -> str:
    """The workflow's JSON text, pointed at the receiver at `url`."""
    text = (FOLDER / f"{name}.json").read_text(encoding="utf-8")
    return text.replace(SHIPPED_URL, json.dumps(url.rstrip("/"))[1:-1])
