"""Read times of day."""

import re

from receiver.checks.numbers.figure import Amount, Day, Figure
from receiver.checks.numbers.read.vocabulary import HOUR, MINUTE

MORNING = r"a\.m\.?|am\b(?! \d| (?-i:[A-Z][a-z]+(?:tag|woch))\b)|in the morning|de la mañana|du matin|da manhã|صباح\w*"
LATER = (
    r"p\.m\.?|pm\b|(?<=12 )noon|tonight|at night|(?:in the|this) (?:afternoon|evening)|de la (?:tarde|noche)"
    r"|du soir|da (?:tarde|noite)|مساء\w*"
)
MORNING, LATER = (words.replace(" ", "[ ]") for words in (MORNING, LATER))  # for a verbose pattern
TIME = re.compile(
    rf"""(?P<hour>[01]?\d|2[0-4])
        (?: :(?P<minute>[0-5]\d) (?::(?P<second>[0-5]\d)(?:\.\d+)?)? (?!\d)
          | (?P<h>[ ]?h[ ]?|u)(?P<after_h>[0-5]\d) (?![\d]|[ ]?m)
          | [ ]?[時点點时시](?!間|间|간) (?: [ ]?(?P<fun>[0-5]?\d)[分분] | (?P<half>半) )?
          | (?:\.(?P<after_stop>[0-5]\d))?
            (?= (?: (?:[ ]?[-–][ ]?|[ ](?:to|and|or|bis|und|tot|en)[ ]) \d\d?(?:[:.]\d\d)? )?
                [ ]?(?:{MORNING}|{LATER}|uhr\b|uur\b|o'clock) ) )
        (?: [ ]?(?:(?P<morning>{MORNING})|(?P<later>{LATER})) )?""",
    re.VERBOSE | re.IGNORECASE,
)
CRON = re.compile(r"([0-5]?\d) ([01]?\d|2[0-3])(?= [*\d,]+ \* [*\w])")
LATER_AHEAD = re.compile(rf"(?: ?[-–] ?| \w{{2,5}} )\d\d?(?:[:.]\d\d)? ?(?:{LATER})", re.IGNORECASE)
LATER_BEFORE = ("午後", "下午", "晚上", "오후", "오후 ")
AT = (
    " at ",
    " las ",
    " um ",
    " à ",
    " às ",
    " alle ",
    " ore ",
    " om ",
    "kl. ",
    " kl ",
    " в ",
    "saat ",
    "klo ",
    "pukul ",
)
ON_THE = (" dia ", " día ", " el ", " le ", " am ", " il ", " den ")
BEFORE_DAY = (" am ", " vom ", " zum ", " bis ", " den ")
DAY_AND_MONTH = re.compile(r"([0-3]?\d)\.(0?[1-9]|1[0-2])\.")
COMPACT_DATE = re.compile(r"(20[0-4]\d)(0[1-9]|1[0-2])([0-2]\d|3[01])")
AROUND_THE_HOUR = {
    "half past ": 30,
    "quarter past ": 15,
    "quarter to ": -15,
    "halb ": -30,
    "viertel nach ": 15,
}
ON_THE_HOUR = re.compile(rf" (?:{MORNING}|{LATER}|o'clock|uhr)", re.IGNORECASE)
O_CLOCK = re.compile(r" ?(?:h|heures)\b")
ORDINAL = ("st", "nd", "rd", "th", "日", "号")


def read_time(text: str, at: int) -> Figure | None:
    if cron := CRON.match(text, at):
        return Figure(*cron.span(), cron[0], times=(int(cron[2]) * 3600 + int(cron[1]) * 60,))
    match = TIME.match(text, at)
    if not match:
        return None
    hour, second = int(match["hour"]), int(match["second"] or 0)
    minutes = match["minute"] or match["after_h"] or match["fun"] or match["after_stop"]
    minute = 30 if match["half"] else int(minutes or 0)
    hours: tuple[int, ...]
    if match["later"] or text.endswith(LATER_BEFORE, 0, at):
        hours = (hour % 12 + 12,)
    elif match["morning"]:
        hours = (hour % 12,)
    elif len(match["hour"]) == 1 or LATER_AHEAD.match(text, match.end()):
        hours = (hour % 12, hour % 12 + 12)
    else:
        hours = (hour % 24,)
    figure = Figure(*match.span(), match[0], times=[h * 3600 + minute * 60 + second for h in hours])
    if match["h"]:  # 1h30 is as often a length of time
        figure.amounts, figure.unit = (Amount(hour * 60 + minute, 1),), MINUTE
        figure.digits = str(hour * 60 + minute)
    return figure


def spoken_times(text: str, start: int, end: int, hour: int) -> list[int]:
    """The times that a spelled number may be: "half past seven", "at three"."""
    lead = text[max(0, start - 15) : start].lower()
    minutes = next((minutes for words, minutes in AROUND_THE_HOUR.items() if lead.endswith(words)), None)
    if minutes is None and not (lead.endswith(AT) or ON_THE_HOUR.match(text, end)):
        return []
    return [(each * 60 + (minutes or 0)) % 1440 * 60 for each in (hour % 12, hour % 12 + 12)]


def add_calendar_readings(text: str, figure: Figure) -> None:
    """Let an amount also be what its place suggests: "at 3", "14h", "the 20th", "in 2024"."""
    value = figure.amounts[0].value
    if value < 24 and figure.unit in (None, HOUR):
        hour, minute = divmod(round(value * 100), 100)
        is_clock = text.endswith(AT, 0, figure.start) or (figure.unit and O_CLOCK.match(text, figure.end))
        if is_clock and minute < 60:
            hours = (hour, hour + 12) if hour < 12 and figure.unit is None else (hour,)
            figure.times = [h * 3600 + minute * 60 for h in hours]
    if not figure.text.isdigit():
        if text.endswith(BEFORE_DAY, 0, figure.start) and (day := DAY_AND_MONTH.match(text, figure.start)):
            figure.days = (Day(None, int(day[2]), int(day[1])),)
        return
    if value <= 31 and (text.startswith(ORDINAL, figure.end) or text.endswith(ON_THE, 0, figure.start)):
        figure.days = (Day(None, None, int(value)),)
    elif len(figure.text) == 8 and (day := COMPACT_DATE.fullmatch(figure.text)):
        figure.days = (Day(int(day[1]), int(day[2]), int(day[3])),)
    elif 1900 <= value < 2100 and figure.unit is None:
        figure.days = (Day(int(value), None, None),)
