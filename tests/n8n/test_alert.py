from tests.alerts.stand_ins import Discord
from tests.harness import eventually
from tests.n8n import flows
from tests.n8n.model import call


def invent_a_number(n8n, model, receiver):
    question = model.script("What does order 1001 cost?", call("Order_Lookup", "1001"), "It costs $4,250.")
    n8n.chat(n8n.publish(flows.support_agent(receiver.url)), question)


def test_an_invented_number_in_the_chat_reaches_discord(n8n, model, receiver, query):
    with Discord() as discord:
        receiver.command("channels", "add", "discord", discord.url)
        invent_a_number(n8n, model, receiver)
        [text] = eventually(lambda: discord.texts)

    [run] = query("SELECT run_id FROM run_log")
    for expected in (
        "Support agent",
        "Order_Lookup",
        "It costs $4,250.",
        f"{receiver.url}/runs/{run['run_id']}",
    ):
        assert expected in text


def test_a_webhook_channel_hands_each_incident_to_an_n8n_workflow(n8n, model, receiver):
    router = flows.Workflow.empty("Route incidents")
    login = n8n.add_credential("httpBasicAuth", "From Flightlog", user="flightlog", password="s3cret")
    listening = {"httpMethod": "POST", "path": "flightlog", "authentication": "basicAuth", "options": {}}
    hook = router.add(
        "Webhook", flows.CORE + "webhook", 2, listening, webhookId="flightlog", credentials=login
    )
    split = {"fieldToSplitOut": "body.data.incidents", "options": {}}
    router.add("Split Out", flows.CORE + "splitOut", 1, split, after=hook)
    n8n.publish(router)
    address = n8n.url.replace("://", "://flightlog:s3cret@")
    receiver.command("channels", "add", "webhook", f"{address}/webhook/flightlog")

    invent_a_number(n8n, model, receiver)
    [execution] = eventually(lambda: [each for each in n8n.executions(router) if each["finished"]])
    [[item]] = execution["data"]["resultData"]["runData"]["Split Out"][0]["data"]["main"]
    assert (item["json"]["kind"], item["json"]["quotes"]) == ("unsupported_number", ["It costs $4,250."])
