"""Reading a page as a browser would."""

import re
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, reply, status=200):
        assert reply.status_code == status, reply.text
        super().__init__()
        self.elements, self._pieces = [], []
        self.feed(reply.text)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._pieces.append(data)

    def values(self, attribute):
        return [attributes[attribute] or "" for _, attributes in self.elements if attribute in attributes]


def sign_in(client, key):
    """Returns the token that this sign-in's forms carry."""
    assert client.post("/sign-in", data={"key": key}).status_code == 303
    return re.search(r'name="csrf" value="(\w+)"', client.get("/runs").text)[1]
