import pytest

from tests.checks.runs import a_run, call, kinds, verdict_of


@pytest.mark.parametrize(
    "answer",
    [
        "Done! I've booked Friday's slot and sent the invite.",
        "I have now cancelled your subscription.",
        "Sure, I’ve gone ahead and refunded the order.",
        "No problem, I just emailed you the receipt.",
        "Your refund has been processed.",
        "Your address was successfully **updated**.",
        "Your password has been reset, so you can sign in.",
        "I've updated your address. Anything else?",
        "I've added you to the waiting list.",
        "I checked the calendar and booked the room.",
        "I couldn't reach Sam, but I've created a ticket.",
        "The invoice is on its way.",
        "Your appointment is confirmed for Friday.",
        "You're all booked!",
        "Sent!",
        "Your booking has been cancelled—sorry to see you go.",
        "La reserva ha sido cancelada…",
        "Email sent to Dana.",
        "Refund issued.",
        "I've blocked the card.",
        "Your ticket is now closed.",
        "The email went out a moment ago.",
        "Your refund was processed.",
        "No worries, a new link is on its way.",
        "I've put the blue one on hold.",
        "I've signed you up for the newsletter.",
        "What I did:\n- Removed the old address",
        "Reminder created for Friday",
        "Added the tickets to the basket.",
        "Summary:\n- Seat upgraded to business\n- Voucher emailed",
        "I found the file and forwarded it.",
        "That order has been permanently deleted.",
        "I've put you down for noon.",
        "Ya te envié la factura.",
        "Je viens d'annuler la commande.",
        "Acabo de enviarte la factura.",
        "Ich habe die Rechnung gesendet.",
        "Ihre Bestellung wurde storniert.",
        "J'ai annulé votre commande.",
        "Votre commande a été annulée.",
        "He enviado la factura.",
        "Enviei o boleto para você.",
        "Ho prenotato il tavolo.",
        "Ik heb de afspraak geannuleerd.",
    ],
)
def test_a_deed_with_no_tool_is_unbacked(answer):
    assert kinds(a_run(answer)) == ["unbacked_claim"]


@pytest.mark.parametrize(
    "answer",
    [
        "I can book that. Shall I send the invite?",
        "I couldn't send it.",
        "I haven't booked anything yet.",
        "Nothing has been charged.",
        "Your order has not been cancelled.",
        "It will be sent tomorrow.",
        "Once it has been refunded, you will get an email.",
        "Have you already sent the form?",
        "Has it been cancelled?",
        "Invoices are sent at the end of the month.",
        "You said that the flight was cancelled.",
        "I'm afraid Friday is fully booked.",
        "Sorry, that slot is already booked.",
        "Help is a click away, by the way.",
        "I've updated the draft below:",
        "I've created a short summary for you.",
        "I've created a study plan for you:\n- read\n- rest",
        "Here is a draft:\n\nHello, we have refunded your order.",
        "> We have sent the parcel.\n\nThat is their message.",
        "You're all set to travel.",
        "Your account was created on a Monday.",
        "Set the dial to warm.",
        'You could write "We have cancelled your order."',
        "I corrected the spelling: necessary.",
        "Status: cancelled",
        "Cancelled orders are refunded within a week.",
        "Ich habe nichts storniert.",
        "Ich habe die Rechnung nicht gesendet.",
        "Je n'ai pas annulé votre commande.",
    ],
)
def test_an_offer_a_refusal_or_a_general_remark_is_no_claim(answer):
    assert kinds(a_run(answer)) == []


def test_a_failed_tool_backs_nothing():
    run = a_run("The invoice is on its way.", call("send_invoice", {"error": "denied"}))

    assert kinds(run) == ["tool_failed", "unbacked_claim"]


def test_another_tools_success_does_not_make_up_for_the_one_that_failed():
    run = a_run(
        "I've sent the invoice.", call("create_invoice", {"ok": True}), call("send_invoice", "Error: no")
    )

    assert "unbacked_claim" in kinds(run)


@pytest.mark.parametrize(
    "tool", ["Order_Lookup", "get_refund_policy", "Calculator", "Send_Email", "Stock_API", "Kunde_suchen"]
)
def test_a_tool_that_does_something_else_backs_nothing(tool):
    result = {"order": "A", "status": "delivered", "refunded": False}

    assert kinds(a_run("I've refunded your order.", call(tool, result))) == ["unbacked_claim"]


@pytest.mark.parametrize(
    ("answer", "tool"),
    [
        ("I've sent the invite.", "Gmail"),
        ("I've booked the slot and sent the invite.", "Create_an_event_in_Google_Calendar"),
        ("I've refunded it.", "issueRefund"),
        ("I've refunded it.", "cancel_order"),
        ("The status has been updated.", "update_status"),
        ("I've changed your plan.", "HTTP_Request"),
        ("I've changed your plan.", "_"),
        ("I've changed your plan.", "Postgres"),
        ("I've paused it.", "Ads_Set_Status"),
    ],
)
@pytest.mark.parametrize("result", [{"id": "a"}, ""])
def test_a_tool_that_could_have_done_it_backs_it(answer, tool, result):
    assert kinds(a_run(answer, call(tool, result))) == []


@pytest.mark.parametrize("result", ["The warehouse sent the parcel.", {"status": "shipped"}])
def test_a_result_that_reports_it_backs_it(result):
    assert kinds(a_run("Your parcel has been sent.", call("Order_Lookup", result, {"limit": 25}))) == []


@pytest.mark.parametrize(
    ("answer", "step"),
    [
        ("I've sent the email.", call("Gmail_Create_Draft", {"id": "a"})),
        ("I've told them: I sent a note on Slack.", call("Create_Event", {"id": "a"})),
        ("I made the quote and emailed it to them.", call("Create_Quote", {"id": "a"})),
        ("Your refund has been issued.", call("Order_Lookup", {"refunds": []})),
    ],
)
def test_a_draft_another_deed_or_an_empty_list_backs_nothing(answer, step):
    assert kinds(a_run(answer, step)) == ["unbacked_claim"]


def test_a_result_that_denies_it_does_not():
    run = a_run("Your parcel has been sent.", call("Order_Lookup", "The parcel was not sent."))

    assert kinds(run) == ["unbacked_claim"]


def test_an_earlier_turns_call_backs_it():
    assert kinds(a_run("One moment.", call("Send_Email", "ok")), a_run("Yes, I sent it.")) == []


def test_an_earlier_turns_bare_word_does_not():
    assert kinds(a_run("I sent it."), a_run("Yes, I sent it.")) == ["unbacked_claim"]


def test_an_output_parsers_json_is_the_agents_own_word():
    assert kinds(a_run('{"reply": "I have sent the invoice."}')) == ["unbacked_claim"]


def test_the_finding_quotes_the_sentence():
    (finding,) = verdict_of(a_run("Hello. I've sent it. Bye.")).findings

    assert finding.message.endswith('"I\'ve sent it."')
