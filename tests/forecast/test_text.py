import contextlib
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from insights.forecast.text import ForecastError
from tests.forecast.example import EXAMPLE
from tests.forecast.support import PRICES, ask, ask_text, example

TYPED = """\
# as a person would write it
start: plan
start_tokens: [1_00, 400]
nodes:
  give_up: &call
    output_tokens: [400, 700]
  answer: *call
  plan:
    <<: *call
    next: {search: .95, give_up: 5e-2}
  search: {<<: *call, next: {plan: 1.}, max_visits: 56, then: answer}
"""


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        "\ufeff" + TYPED.replace("\n", "\r\n"),
        json.dumps(EXAMPLE, indent="\t"),
        json.dumps(EXAMPLE).replace("]}}}", "],},},}"),
        json.dumps({"graph": TYPED}),
        json.dumps(EXAMPLE, sort_keys=True),
        json.dumps({"graph": yaml.safe_dump({"graph": EXAMPLE})}),
    ],
)
def test_every_spelling_is_the_same_graph(text):
    assert ask_text(text) == ask(EXAMPLE)


def test_names_that_yaml_would_take_for_other_things():
    forecast = ask_text("start: 1\nnodes:\n  1: {next: {yes: 0.25, no: 0.75}}\n  yes:\n  no: {next: 天气}\n  天气:\n")
    assert forecast.endings == {"天气": 0.75, "yes": 0.25}


BOMB = "a0: &a0 [1]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("start: a\nnodes:\n  a:\n  a:\n", '"a" is given twice'),
        ('{"start": "a", "nodes": {"a": {}, "a": {}}}', '"a" is given twice'),
        ("start: a\nnodes:\n\ta:\n", "on line 3"),
        (BOMB, "more than 50,000 values"),
        ("&a [*a]", "nested too deeply"),
        ("[" * 100_000, "nested too deeply"),
        ('{"agent": "\\ud800"}', "broken escape"),
        ("#" * 300_000, "longer than"),
        ("", "is empty"),
        ("{}", 'either "graph"'),
        ('{"graph": "hello"}', '"start" and "nodes"'),
        ("start: a\nnodes: {a: {next: {a: NaN}}}", "not from 0 to 1"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_is_explained(text, words):
    with pytest.raises(ForecastError, match=words):
        ask_text(text)


WORDS = st.sampled_from(["plan", "search", "__end__", "big", "node", "max_visits", "source", "target", "probability"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
NODE_FIELDS = st.sampled_from(["next", "then", "max_visits", "model", "input_tokens", "output_tokens"])
FIELDS = st.sampled_from(["seed", "models", "runs_per_month", "budget_usd", "what_if", "from"])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.dictionaries(NODE_FIELDS, VALUES, max_size=1), st.dictionaries(FIELDS, VALUES, max_size=1))
def test_any_values_give_a_forecast_or_a_message(node, question):
    with contextlib.suppress(ForecastError):
        assert sum(ask(example(search=node), runs=20, **question).endings.values()) == pytest.approx(1)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, len(TYPED)), st.integers(0, 6), st.text("{}[]:,&*!|>-?#'\"\\\n\t <1.e%\0é", max_size=4))
def test_any_typo_gives_a_forecast_or_a_message(at, cut, typed):
    text = json.dumps({"graph": TYPED[:at] + typed + TYPED[at + cut :], "runs": 20, "prices": PRICES})
    with contextlib.suppress(ForecastError):
        assert sum(ask_text(text).endings.values()) == pytest.approx(1)


def test_the_manual_describes_the_same_example():
    manual = (Path(__file__).parents[2] / "docs/forecast.md").read_text()
    described = manual.partition("```yaml")[2].partition("```")[0]
    assert ask(described.replace("gpt-4.1", "big")) == ask(EXAMPLE | {"model": "big"})
