import json

from hypothesis import given, settings
from hypothesis import strategies as st

from traces.repeats import without_repeats
from traces.search.words import query_words

ITEMS = st.recursive(
    st.sampled_from([1, 12, "a", "ab", "a]", None]),
    lambda items: st.lists(items, max_size=3) | st.dictionaries(st.sampled_from("xy"), items),
    max_leaves=6,
)


def words(values):
    return set(query_words(b" ".join(values).decode()))


def test_a_growing_history_is_read_once():
    history = [{"content": f"turn {turn}"} for turn in range(5)]
    states = [json.dumps({"messages": history[:turns]}).encode() for turns in (1, 2, 2, 5, 3)]
    assert without_repeats(states) == [states[3]]


@settings(derandomize=True, max_examples=300)
@given(st.lists(ITEMS, max_size=6), st.lists(st.text('12a]}", ', max_size=5), max_size=4))
def test_no_word_is_lost(items, broken):
    texts = [*(json.dumps(items[:count]) for count in range(len(items) + 1)), *map(json.dumps, items), *broken]
    values = [text.encode() for text in texts]
    assert words(without_repeats(values)) == words(values)
