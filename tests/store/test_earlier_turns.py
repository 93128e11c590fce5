from receiver.run import TURN_WINDOW
from tests.bodies import a_run, step


def test_a_conversation_is_read_only_as_far_back_as_its_window(post):
    def turn(number, output="Go on.", steps=()):
        body = a_run(execution_id=number, session_id="long", output=output, intermediate_steps=list(steps))
        return post(body).json["status"]

    turn(0, steps=[step(observation={"owed": 7310, "paid": 2894})])
    for number in range(1, TURN_WINDOW):
        turn(number)

    assert turn(TURN_WINDOW, "You owe 7,310.") == "clean"
    assert turn(TURN_WINDOW + 1, "You paid 2,894.") == "flagged"
