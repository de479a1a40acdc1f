import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from traces.values import as_json


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (rb'{"a\u0000":"\ud800 \u4e2d\ud83d\ude00"}', '{"a\ufffd":"\ufffd 中😀"}'),
        (b'[NaN,{"b":-Infinity}]', '["NaN",{"b":"-Infinity"}]'),
        (b"[12345678901234567890123,0.10000000000000000000001]", "[12345678901234567890123,0.10000000000000000000001]"),
        (rb'["\u00e9",1.10,12345678901234567890123]', '["é",1.10,12345678901234567890123]'),
        (rb'"{\"city\": \"H\\u00e0\"}"', r'"{\"city\": \"Hà\"}"'),
        (b'{"cut off', r'"{\"cut off"'),
        (b'"a\x00\xff"', '"a\ufffd\ufffd"'),
    ],
)
def test_content_is_mended(stored, shown):
    assert bytes(as_json(stored)).decode() == shown


@given(st.binary(max_size=12) | st.text('[]{}":,\\u0d8Na1e. ', max_size=14).map(str.encode))
def test_anything_becomes_valid_json(stored):
    shown = bytes(as_json(stored)).decode()
    assert "\0" not in str(json.loads(shown, parse_constant=pytest.fail))
