import dataclasses
import datetime
import enum
import json
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage, ToolMessage
from pydantic import BaseModel, Field, SecretStr

import wakeline
from wakeline.snapshot import MAX_TEXT_CHARS, MAX_VALUE_CHARS, Snapshot, dumps


class Hostile:
    def __repr__(self):
        raise RuntimeError("No.")


class Colour(str, enum.Enum):  # noqa: UP042 - the older form, whose str() is not its value
    RED = "red"


@dataclasses.dataclass
class Order:
    number: int
    token: str = dataclasses.field(repr=False)


class Account(BaseModel):
    name: str
    password: SecretStr
    key: str = Field(repr=False)


def circle():
    ring = {"name": "ring"}
    ring["next"] = [ring]
    return ring


def copied(value, messages=None):
    return json.loads(dumps(Snapshot(messages).take(value)))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (circle(), {"name": "ring", "next": ["[circular reference]"]}),
        ({(1, "a"): 1, 2: 2, None: 3}, {'[1,"a"]': 1, "2": 2, "null": 3}),
        (Decimal("0.10000000000000000001"), "0.10000000000000000001"),
        (10**30 + 1, 10**30 + 1),
        ([float("nan"), float("inf"), -float("inf")], ["NaN", "Infinity", "-Infinity"]),
        ([b"caf\xc3\xa9", b"\xff\x00"], ["café", "base64:/wA="]),
        ({"a\ud800": "b\udfff\0"}, {"a\ufffd": "b\ufffd\0"}),
        ([Hostile(), 1], ["[unreadable Hostile]", 1]),
        ({Colour.RED: Colour.RED}, {"red": "red"}),
        (namedtuple("Point", "x y")(1, {2}), {"x": 1, "y": [2]}),
        (datetime.date(2026, 8, 1), "2026-08-01"),
        (Order(7, "secret"), {"number": 7}),
        (Account(name="a", password="secret", key="secret"), {"name": "a", "password": "SecretStr('**********')"}),
        ([np.float32(0.5), np.arange(2)], [0.5, [0, 1]]),
        (HumanMessage("", id="1"), {"content": "", "type": "human", "id": "1"}),
    ],
    ids=range(15),
)
def test_awkward_values_are_kept_or_marked(recorder, value, expected):
    assert wakeline.trace(lambda given: given)(value) is value

    span = recorder.one(status="ok")
    assert (span["input"], span["output"]) == ({"given": expected}, expected)


def test_an_iterator_is_not_consumed(recorder):
    assert wakeline.trace(lambda numbers: list(numbers))(n for n in range(3)) == [0, 1, 2]

    assert recorder.one()["input"] == {"numbers": "[generator, not read]"}


def test_text_that_utf8_cannot_hold_is_mended_in_names_too(recorder):
    with wakeline.context(user_id="u\ud800", tags=["t\ud800"]), wakeline.span("a\ud800", input="kept"):
        pass

    assert recorder.one(name="a\ufffd", user_id="u\ufffd", tags=["t\ufffd"])["input"] == "kept"


def doubled(times):
    value = ["leaf"]
    for _ in range(times):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    "make",
    [
        lambda: doubled(40),
        lambda: doubled(2_000),
        lambda: [0] * 5_000_000,
        lambda: dict.fromkeys(range(300_000)),
        lambda: ["x" * 1_000_000] * 5_000,
        lambda: [HumanMessage("x" * 1_000_000)] * 5_000,
        lambda: bytes(50_000_000),
    ],
)
def test_a_huge_value_is_cut_visibly(make):
    encoded = dumps(Snapshot({}).take(make()))

    assert b"[cut" in encoded
    assert len(encoded) < 1.5 * MAX_VALUE_CHARS


def test_what_follows_a_huge_image_survives():
    image, question = copied(["A" * 20_000_000, "What is this?"])

    assert image.endswith(f"[cut: {20_000_000 - MAX_TEXT_CHARS:,} more characters]")
    assert question == "What is this?"


def test_a_message_whose_artifact_cannot_be_compared_is_copied_each_time():
    message, cache = ToolMessage("rows", tool_call_id="1", artifact=np.arange(3)), {}

    assert copied(message, cache)["artifact"] == copied(message, cache)["artifact"] == [0, 1, 2]


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=20))
def test_json_data_is_unchanged(value):
    assert copied(value) == value
