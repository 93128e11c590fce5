"""Ways of telling someone, one file each. They import their libraries only when they are used."""

from concurrent.futures import Future
from threading import Thread

from receiver.channels import apprise, discord, webhook
from receiver.channels.failure import Failure
from receiver.channels.message import Channel, Message

KINDS = {"discord": discord, "webhook": webhook, "apprise": apprise}
DEADLINE = 15  # seconds for a whole send


def label(kind: str, url: str) -> str:
    """A name for the address that gives no secret away. Raises Problem if the address cannot be used."""
    return str(KINDS[kind].label(url))


def send(channel: Channel, message: Message) -> Failure | None:
    """Try once. Libraries time each read, which a service that drips its reply would never exceed."""
    outcome: Future[Failure | None] = Future()

    def attempt() -> None:
        try:
            KINDS[channel.kind].send(channel, message)
        except Failure as failure:
            outcome.set_result(failure)
        except Exception as error:  # its own message may hold the address
            outcome.set_result(Failure(f"Sending raised {type(error).__name__}.", "refused"))
        else:
            outcome.set_result(None)

    Thread(target=attempt, daemon=True).start()
    try:
        return outcome.result(DEADLINE)
    except TimeoutError:
        return Failure("The service did not answer in time.")
