"""The words that stand beside numbers: months, weekdays, scales, units and currencies."""

import gc
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from receiver.checks.numbers.figure import MONEY, PERCENT, Unit

# Where two languages share a word, as with "billion", the earlier one has it.
LANGUAGES = "en de fr es pt it nl da sv no pl cs ro tr id ru uk el ar hi vi".split()  # noqa: SIM905

SECOND, MINUTE, HOUR, DAY = (Unit("time", size) for size in (1, 60, 3600, 86400))
WEEK, MONTH, YEAR = (Unit("time", days * DAY.size) for days in (7, 365 / 12, 365))
CELSIUS, FAHRENHEIT = Unit("temperature"), Unit("temperature", 5 / 9, 32)

# Each unit's name in CLDR, and the spellings that CLDR lacks.
UNITS = {
    "concentr-percent": (PERCENT, "% pct pp percentage"),
    "duration-millisecond": (Unit("time", 0.001), "ms millis"),
    "duration-second": (SECOND, "s sec secs sek 秒"),
    "duration-minute": (MINUTE, "min mins 分 分钟 분"),
    "duration-hour": (HOUR, "h hr hrs std 時間 小时 시간"),
    "duration-day": (DAY, "d night nights tagen nächte nuits noches noites notti nachten 日 天 泊 일"),
    "duration-week": (WEEK, "wk wks 週間 周"),
    "duration-month": (MONTH, "mo monaten ヶ月 か月 个月"),
    "duration-year": (YEAR, "yr yrs jahren"),
    "length-millimeter": (Unit("length", 0.001), "mm"),
    "length-centimeter": (Unit("length", 0.01), "cm"),
    "length-meter": (Unit("length"), "m metres"),
    "length-kilometer": (Unit("length", 1000), "km kilometres км 公里"),
    "length-inch": (Unit("length", 0.0254), ""),
    "length-foot": (Unit("length", 0.3048), "ft"),
    "length-mile": (Unit("length", 1609.344), "mi"),
    "area-hectare": (Unit("area", 1e4), ""),
    "mass-microgram": (Unit("mass", 1e-6), "mcg µg"),
    "mass-milligram": (Unit("mass", 0.001), "mg"),
    "mass-gram": (Unit("mass"), "g"),
    "mass-kilogram": (Unit("mass", 1000), "kg kilo kilos кг 公斤"),
    "mass-tonne": (Unit("mass", 1e6), "t tonne tonnes tonnen tonnellate toneladas 吨"),
    "volume-milliliter": (Unit("volume", 0.001), "ml"),
    "volume-liter": (Unit("volume"), "l litre litres"),
    "digital-byte": (Unit("data"), ""),
    "digital-kilobyte": (Unit("data", 1e3), "kb kib"),
    "digital-megabyte": (Unit("data", 1e6), "mb mib"),
    "digital-gigabyte": (Unit("data", 1e9), "gb gib"),
    "digital-terabyte": (Unit("data", 1e12), "tb tib"),
}
OTHER_UNITS = {
    MONEY: "$ € £ ¥ ₹ ₽ ₩ ₺ ₴ ₪ ₫ ₱ ₦ ฿ 円 元 원 usd eur gbp chf jpy cny inr brl mxn cad aud nzd sek nok dkk "
    "pln czk huf ron rub uah zar sgd hkd aed sar idr krw kr zł kč rs rp dollar dollars euro euros pound "
    "pounds yen rupees reais pesos dólares francs franken руб рублей ريال درهم",
    Unit("mass", 453.59237): "lb lbs",
    Unit("mass", 28.349523): "oz",
    Unit("area"): "m² m2 sqm qm",
    Unit("area", 1e6): "km² km2",
    Unit("area", 0.09290304): "ft² sqft",
    Unit("area", 4046.8564): "acre acres",
    Unit("bandwidth"): "bps",
    Unit("bandwidth", 1e3): "kbps",
    Unit("bandwidth", 1e6): "mbps",
    Unit("bandwidth", 1e9): "gbps",
    Unit("energy"): "wh",
    Unit("energy", 1e3): "kwh",
    Unit("energy", 1e6): "mwh",
    Unit("power"): "w watt watts",
    Unit("power", 1e3): "kw",
    CELSIUS: "°c celsius",
    FAHRENHEIT: "°f fahrenheit",
}
# These count only when they touch the number, and in this letter case: 5m may be metres too.
SCALE_LETTERS = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "MM": 1e6, "B": 1e9, "b": 1e9, "T": 1e12, "p": 0.01}
CENTS = ("cents", "cent", "¢", "ct", "pence", "centimes", "centavos", "céntimos")
OTHER_SCALES = {
    "dozen": 12, "hundred": 1e2, "lakh": 1e5, "lakhs": 1e5, "crore": 1e7, "crores": 1e7, "cr": 1e7,
    "basis": 0.01, "mn": 1e6, "bn": 1e9, "tn": 1e12, **dict.fromkeys(CENTS, 0.01),
}  # fmt: skip

# A scale or unit in one language, and an everyday word in a commoner one.
FALSE_FRIENDS = {
    "bill",
    "mill",
    "mia",
    "mie",
    "time",
    "timer",
    "stop",
    "let",
    "den",
    "fit",
    "cal",
    "pie",
    "tuna",
}


@dataclass(slots=True)
class Vocabulary:
    """All in lower case, with no final full stop."""

    months: dict[str, int] = field(default_factory=dict)
    # Other languages' short names are English words: "3 out of 5", "2 set".
    doubtful_months: dict[str, int] = field(default_factory=dict)
    weekdays: dict[str, int] = field(default_factory=dict)
    scales: dict[str, float] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=dict)


@cache
def vocabulary() -> Vocabulary:
    """Ask Babel once, when the first word is looked up."""
    from babel import localedata

    known = Vocabulary(months={"sept": 9}, scales=dict(OTHER_SCALES))
    for unit, spellings in [*UNITS.values(), *OTHER_UNITS.items()]:
        known.units.update(dict.fromkeys(spellings.split(), unit))
    for language in LANGUAGES:
        _learn_calendar(known, language)
        _learn_measures(known, language)
        # Babel would keep 1.4 MB for each language, of which we need a few dozen words.
        localedata.clear_caches()
        gc.collect(1)
    return known


def _learn_calendar(known: Vocabulary, language: str) -> None:
    from babel.dates import get_day_names, get_month_names

    short = known.months if language == "en" else known.doubtful_months
    for names, table in (
        (get_month_names("wide", "format", language), known.months),
        (get_month_names("wide", "stand-alone", language), known.months),
        (get_month_names("abbreviated", "format", language), short),
        (get_day_names("wide", "format", language), known.weekdays),
    ):
        for number, name in names.items():
            table.setdefault(name.lower().rstrip(".").removesuffix("-feira"), number)


def _learn_measures(known: Vocabulary, language: str) -> None:
    from babel.numbers import format_compact_decimal
    from babel.units import format_unit

    for count in (1, 2, 5):  # enough to meet each plural form
        for name, (unit, _) in UNITS.items():
            for word in _word_after(format_unit(count, name, "long", locale=language), count):
                known.units.setdefault(word, unit)
        for scale in (1e3, 1e5, 1e6, 1e7, 1e9, 1e12):
            for length in ("long", "short"):
                written = format_compact_decimal(count * scale, format_type=length, locale=language)
                for word in _word_after(written, count):
                    known.scales.setdefault(word, scale)


def _word_after(written: str, count: int) -> Iterator[str]:
    match written.lower().rstrip(".").split():
        case [number, word] if number == str(count) and len(word) > 2 and word not in FALSE_FRIENDS:
            yield word
