"""A stand-in for Telegram's Bot API, and for the people who write to the bot."""

import html
import re

import httpx

MAX_LENGTH = 4096
NOT_HTML = re.compile(r"[<>]|&(?!lt;|gt;|amp;|quot;|#\d+;)")  # the bundled bot sends no tags


class Telegram:
    url: str

    def __init__(self):
        self.webhook = {}
        self.messages = []  # (chat id, text) as the reader sees them

    def say(self, text, user):
        """Write to the bot in a private chat, whose id is the user's."""
        message = {"message_id": 1, "from": {"id": user}, "chat": {"id": user, "type": "private"}}
        httpx.post(
            self.webhook["url"],
            json={"update_id": 1, "message": {**message, "text": text}},
            headers={"X-Telegram-Bot-Api-Secret-Token": self.webhook["secret_token"]},
            timeout=30,
            trust_env=False,
        ).raise_for_status()

    def answer(self, path, request):
        match path.rsplit("/", 1)[1]:
            case "setWebhook":
                self.webhook = request
            case "deleteWebhook":
                self.webhook = {}
            case "getWebhookInfo":
                return 200, {"ok": True, "result": {"url": self.webhook.get("url", "")}}
            case "sendMessage":
                return self._send(request)
        return 200, {"ok": True, "result": True}

    def _send(self, request):
        text = request["text"]
        if request.get("parse_mode") == "HTML":
            if NOT_HTML.search(text):
                return _refuse("can't parse entities")
            text = html.unescape(text)
        if not 0 < len(text) <= MAX_LENGTH:
            return _refuse("message is too long" if text else "message text is empty")
        self.messages.append((int(request["chat_id"]), text))
        return 200, {"ok": True, "result": {"message_id": len(self.messages), "text": text}}


def _refuse(why):
    return 400, {"ok": False, "error_code": 400, "description": f"Bad Request: {why}"}
