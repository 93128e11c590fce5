"""The words that hint at how a number was worked out. Stems, in lower case."""

import re


class Cue:
    """Any of some stems, at the start of a word."""

    def __init__(self, stems: str) -> None:
        # Taking the character before the word is three times as quick as looking behind for it.
        self._pattern = re.compile(
            rf"[^a-zà-ÿ](?:{'|'.join(stem.replace('_', ' ') for stem in stems.split())})"
        )

    def search(self, text: str) -> bool:
        return self._pattern.search(f" {text}") is not None


TOTAL = Cue(
    "total subtotal sum altogether together combined overall in_all both comes_to gesamt insgesamt zusammen "
    "somme suma soma samen totaal razem итого всего 合計 合计 总"
)
DIFFERENCE = Cue(
    "differ change grew rose fell drop "
    "increase decrease more less left leav remain still extra additional sav refund back after net "
    "short over balance due cheaper higher lower owe upgrade noch übrig rest mehr weniger offen différ "
    "diferen qued falta riman manca verschil nog остал 残 差 剩"
)
PRODUCT = Cue("each per for times total cost × à pro je für pour chaque cada por para ogni voor per 合計")
SHARE_OUT = Cue(
    "each per apiece split ratio proportion instal month year half times x\\b "
    "pro je chacun par cada por ciascun a_testa elk 一人"
)
AVERAGE = Cue("average avg mean durchschnitt schnitt moyen promedio media média gemiddeld средн 平均")
CHANGE = Cue(
    "change increase decrease up down grow grew rose rise fell drop more less higher lower off sav discount "
    "gestiegen gesunken wachstum hausse baisse aument crec cresc"
)
UP = Cue("up\\b rose rise grew grow increase higher gain gestiegen hausse aument")
DOWN = Cue("down\\b fell fall drop cut decrease lower gesunken baisse baj")
YEARLY = Cue("year annual jahr jährlich an\\b année annuel año anual ano\\b anno jaar")
NEGATION = Cue(
    "no other remain still left rest open pending outstanding un in(?:complete|active) \\w+n't active need "
    "nicht noch offen pas encore sin aún não ainda non ancora niet nog"
)
# Factors that go without saying.
IMPLIED = {
    2: Cue("half double twice both round hälfte doppelt moitié mitad doble metade dobro metà doppio helft"),
    12: Cue(
        "year annual month jahr jährlich monat an\\b mois mensu año anual mes\\b ano\\b mês anno mese jaar maand 年 月"
    ),
    4: Cue("quarter quartal viertel trimestr kwartaal 四半期"),
    7: Cue("week woche semaine semana settimana"),
}
# What follows these is a name, which no arithmetic gives.
NAMED = re.compile(
    r"(?:end(?:ing|s) (?:in|with)|\b(?:id|no|nr|number|code|zip|pin)\b\.?(?: is)?|[#•])[ :*`]*\Z"
)
ABOUT = Cue(
    "about around approx roughly nearly almost some close_to ~ ≈ ca\\. circa etwa rund knapp ungefähr fast "
    "environ près presque aprox alrededor unos unas casi cerca quase quasi ongeveer bijna zo'n около примерно 約 约"
)
OVER = Cue(
    "over passed past exceed surpass more_than above at_least "
    "über mehr_als gut plus_de más_de mais_de oltre più_di ruim meer_dan более"
)
UNDER = Cue("under less_than below up_to unter weniger_als moins_de menos_de meno_di minder_dan менее")

# Days from today.
RELATIVE_DAYS = {
    1: Cue(
        "tomorrow next_day day_after following_day morgen demain lendemain mañana amanhã domani завтра 明日 明天"
    ),
    2: Cue("day_after_tomorrow übermorgen après-demain pasado_mañana depois_de_amanhã dopodomani overmorgen"),
    7: Cue(
        "next_week a_week nächste_woche semaine_prochaine próxima_semana prossima_settimana volgende_week"
    ),
    -1: Cue("yesterday day_before previous_day gestern hier\\b ayer ontem ieri gisteren вчера 昨日 昨天"),
}
