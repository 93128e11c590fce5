"""A set of sources, with the views of it that the searches share."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from receiver.checks.numbers.figure import Figure
from receiver.checks.numbers.sources.tables import Table, tables_of
from receiver.checks.numbers.sources.texts import Text, within_reach


class Evidence:
    def __init__(self, texts: Sequence[Text], now: datetime) -> None:
        self.texts, self.now = texts, now
        asked = texts[0] if texts and texts[0].place.source == "question" else None
        self.question = asked if asked and (not asked.is_long or within_reach([asked])) else None
        self.asked = self.question.text[:1000].lower() if self.question else ""

    @cached_property
    def readable(self) -> list[Text]:
        return within_reach(self.texts)

    @cached_property
    def figures(self) -> list[tuple[Figure, Text]]:
        return [(figure, text) for text in self.readable for figure in text.figures()]

    @cached_property
    def tables(self) -> list[Table]:
        """Of the data: tool results and context."""
        data = (text for text in self.readable if text.place.source in ("result", "context"))
        return [table for text in data for table in tables_of(text)]
