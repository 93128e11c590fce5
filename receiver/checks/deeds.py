"""The deeds that an agent may say it has done, and the words for each."""

from typing import NamedTuple


class Deed(NamedTuple):
    name: str
    done: str  # its past participles, in English, German, French, Spanish, Portuguese, Italian and Dutch
    also: str  # verbs that claim it too, but are too everyday to report it in a result
    tools: str  # stems in the names of tools that do it
    reports: str  # stems with which a result reports it, besides the participles
    comes_with: tuple[str, ...] = ()  # the deeds that often bring it about, as a booking sends an invitation


DEEDS = (
    Deed(
        "sent",
        "sent emailed e-mailed forwarded texted notified invited posted resent gesendet verschickt geschickt "
        "weitergeleitet envoyé transmis enviado enviei envié inviato verstuurd verzonden",
        "shipped dispatched mailed messaged shared replied contacted alerted published zugeschickt mandado mandato "
        "gestuurd",
        "send mail sms slack telegram whatsapp discord notif message post invite forward reply twilio outlook "
        "teams envoy envia invia stuur",
        "shipped dispatched delivered transit tracking carrier queued",
        ("booked", "created", "changed", "cancelled", "refunded", "charged"),
    ),
    Deed(
        "booked",
        "booked scheduled reserved rebooked gebucht reserviert réservé planifié reservado reservé agendado agendei "
        "reservei prenotato geboekt gereserveerd ingepland",
        "arranged eingetragen vereinbart programado marcado fissato",
        "book schedul reserv calendar event appointment meeting slot buch termin agend prenot boek",
        "confirmed booking reservation appointment",
        ("created", "changed"),
    ),
    Deed(
        "refunded",
        "refunded reimbursed credited erstattet zurückerstattet remboursé reembolsado reembolsei rimborsato terugbetaald",
        "reversed",
        "refund reimburs credit stripe paypal return erstatt rembours reembols rimbors",
        "refund",
        ("cancelled", "changed"),
    ),
    Deed(
        "cancelled",
        "cancelled canceled deleted removed unsubscribed storniert gelöscht gekündigt annulé supprimé cancelado "
        "cancelei cancelé eliminado annullato cancellato geannuleerd verwijderd",
        "voided revoked terminated erased archived résilié excluído eliminato opgezegd",
        "cancel delete remove unsubscribe storn annul elimin",
        "cancellation",
        ("changed",),
    ),
    Deed(
        "changed",
        "changed updated modified rescheduled upgraded downgraded reset activated deactivated suspended exchanged "
        "geändert aktualisiert verschoben modifié changé cambiado actualizado alterado atualizado alterei atualizei "
        "modificato aggiornato gewijzigd bijgewerkt",
        "swapped tagged redeemed accepted declined rolled "
        "switched turned adjusted moved applied marked set closed reopened resolved paused resumed frozen "
        "froze blocked unblocked locked unlocked enabled disabled extended renewed waived assigned reassigned "
        "approved corrected renamed merged restored restarted increased lowered gesperrt zurückgesetzt "
        "angepasst déplacé bloqué bloqueado spostato aangepast verzet",
        "chang updat modif edit set patch upsert reschedul upgrad enabl disabl toggle activat suspend resum exchang "
        "move apply switch mark close pause freez block lock extend renew assign approv "
        "änder actualiz atualiz aggiorn wijzig",
        "",
        ("booked", "created", "cancelled", "refunded", "charged"),
    ),
    Deed(
        "created",
        "created added submitted opened filed placed escalated registered issued "
        "erstellt angelegt eingereicht créé creado criado criei creato aangemaakt",
        "reported "
        "logged saved raised recorded ordered enrolled subscribed uploaded transferred gespeichert hinzugefügt bestellt "
        "ajouté enregistré registrado añadido adicionado aggiunto registrato toegevoegd",
        "creat add insert append submit open save place escalat regist issue transfer write log erstell crea cria",
        "",
        ("booked", "changed", "sent", "refunded", "cancelled"),
    ),
    Deed(
        "charged",
        "charged abgebucht débité cobrado addebitato afgeschreven",
        "paid billed",
        "charg pay bill stripe checkout purchas",
        "paid payment",
        ("booked", "changed", "created"),
    ),
)
BY_NAME = {deed.name: deed for deed in DEEDS}


def _forms(participle: str) -> list[str]:
    """French, Spanish, Portuguese and Italian participles agree with their noun."""
    if participle.endswith("é"):
        return [participle + ending for ending in ("", "e", "s", "es")]
    return [participle, participle[:-1] + "a"] if participle.endswith(("ado", "ato")) else [participle]


BY_PARTICIPLE = {
    form: deed for deed in DEEDS for word in f"{deed.done} {deed.also}".split() for form in _forms(word)
}
# These say only that something was done, as in "on its way", and the thing says what.
GENERAL_PARTICIPLES = {
    "processed", "issued", "initiated", "confirmed", "way", "made", "completed", "effectué", "procédé", "emesso",
    "realizado", "efetuado", "veranlasst",
}  # fmt: skip
THINGS = {
    **dict.fromkeys(("refund", "remboursement", "reembolso", "rimborso", "erstattung"), "refunded"),
    "cancellation": "cancelled",
    "payment": "charged",
    **dict.fromkeys(("change", "changes", "exchange", "upgrade"), "changed"),
    **dict.fromkeys(("booking", "appointment", "reservation", "table", "room", "taxi", "slot"), "booked"),
    **dict.fromkeys(("invoice", "email", "invite", "invitation", "receipt", "link", "confirmation"), "sent"),
    **dict.fromkeys(("inbox", "quote", "code", "document", "contract", "report", "copy", "list"), "sent"),
}
