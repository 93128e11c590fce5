import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receiver.masking import mask
from tests.bodies import a_run, step

SECRET = "Zq8vN2xT5mK9pL3wR7yB4cD6"


@pytest.mark.parametrize(
    "template",
    [
        '{"password": "@"}',
        '{"user": {"newPassword": "@", "id": 7}}',
        '{"headers": {"Authorization": "Token @"}}',
        '{"X-API-Key": "@"}',
        '{"client_secret":"@"}',
        '{"set-cookie": ["sid=@"]}',
        '[{"name": "X-Auth-Token", "value": "@"}]',
        '{"url": "https://shop.example/api?access_token=@&page=2"}',
        '{"password": "@", "cut off',
        "{'api_key': '@'}",
        "curl -H 'Authorization: Bearer @' https://shop.example",
        "Use bearer @.",
        "My password is @, thanks",
        "**Password:** @",
        "OPENAI_API_KEY=@",
        "postgres://shop:@@db.example/shop".replace("@@", "@\1"),
        "the key sk-proj-@ leaked",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.@",
        "-----BEGIN RSA PRIVATE KEY-----\n@\n-----END RSA PRIVATE KEY-----",
    ],
)
@pytest.mark.parametrize("wrappings", [0, 1, 2])
def test_a_secret_is_masked_however_deep_in_strings(template, wrappings):
    text = template.replace("@", SECRET).replace("\1", "@")
    for _ in range(wrappings):
        text = json.dumps([{"response": text}])
    masked = mask(text)
    assert SECRET not in masked
    assert "[masked]" in masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        '{"max_tokens": 4096, "order_id": "4111111111111111", "total_tokens": 12}',
        '{"nextPageToken": "CAUQAA12", "has_password": true, "token": null}',
        '{"id": "0190a3c2-7b1e-7c3d-9f4a-1b2c3d4e5f60", "sku": "task-1234567890123456789012"}',
        '{"note": "password: ", "b": "x"}',
        "To reset your password: open Settings. Your password is incorrect.",
        "The cost per token: 0.002, on our basic plan, for bearer bonds.",
        "Meet at https://shop.example:8443/a?user=me@example.com",
    ],
)
def test_ordinary_ids_numbers_and_words_stay(text):
    assert mask(text) == text


def test_only_the_secret_changes():
    assert mask('{ "price": 1.10,\n "pwd" : 1234, "é": "\\u00e9" }') == (
        '{ "price": 1.10,\n "pwd" : "[masked]", "é": "\\u00e9" }'
    )


PIECES = st.lists(
    st.sampled_from([*"\"'\\:=, \n{}[]", "password", "token", "Bearer ", "ab12cd", "://", "@"])
).map("".join)


@given(st.recursive(PIECES | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(PIECES, inner)))
def test_json_stays_json(value):
    assert isinstance(json.loads(mask(json.dumps([value]))), list)


def test_every_text_of_a_run_is_masked_before_it_is_checked(post, query):
    text = f"Bearer {SECRET}"
    texts = dict.fromkeys(["question", "error", "system_message", "context", "extra"], text)
    steps = [step(given={"auth": text, "max_tokens": 50}, observation=text)]
    reply = post(
        a_run(**texts, output=f"{text} 99.5", intermediate_steps=steps, findings=[{"message": text}])
    )
    (row,) = query(
        "SELECT output, r::text || f::text AS everything FROM run_log r, current_finding f LIMIT 1"
    )
    assert SECRET not in row["everything"] + reply.text
    assert row["output"] == "Bearer [masked] 99.5"
    assert query("SELECT tool_input FROM flight_log") == [
        {"tool_input": '{"auth":"Bearer [masked]","max_tokens":50}'}
    ]
