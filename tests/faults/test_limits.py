from benchmarks import hostile


def test_bodies_at_and_past_each_limit_are_answered_within_a_gigabyte(receiver):
    hostile.cap_memory(receiver)
    for name, body, status in hostile.cases():
        reply = receiver.post(body)
        assert reply.status_code == status, name
        assert "check_failed" not in reply.text, name
