import operator
import random
from typing import Annotated, TypedDict

import numpy as np
import pytest
import yaml
from langgraph.graph import END, START, StateGraph

from examples.scripted import Reply, ScriptedModel
from tests.forecast.example import EXAMPLE, LISTED_MODELS
from tests.graph.agents import researcher, traced
from tests.support.spans import Run, send


def forecast(project, **question):
    reply = project.api.post("forecast", json=question)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_the_example_on_listed_and_custom_prices(project):
    assert project.api.post("prices", json={"pattern": "house-*", "input": "1", "output": "4"}).status_code == 201
    answer = forecast(
        project, runs=10_000, seed=1, models=[*LISTED_MODELS, "house-1"], graph=EXAMPLE, runs_per_month=1000
    )
    assert answer["endings"]["answer"] == pytest.approx(0.0566, abs=0.002)
    assert answer["visits"]["plan"] == pytest.approx(18.87, abs=0.1)
    assert list(answer["cost_usd"]) == [*LISTED_MODELS, "house-1"]
    house = (answer["input_tokens"]["mean"] + 4 * answer["output_tokens"]["mean"]) / 1e6
    assert float(answer["cost_usd"]["house-1"]["mean"]) == pytest.approx(house, rel=1e-5)
    assert float(answer["monthly"]["gpt-4.1"]["mean"]) == pytest.approx(2000 * house, rel=1e-5)


def test_a_yaml_file_can_be_posted_as_it_is(project):
    reply = project.api.post("forecast", content=yaml.safe_dump(EXAMPLE), headers={"Content-Type": "application/yaml"})
    assert reply.json()["endings"] == pytest.approx({"answer": 0.0566, "give_up": 0.9434}, abs=0.002)
    for body, words in [(b"\xff\xfe", "UTF-8"), (b'{"agent": "ghost"}', '"ghost" has no finished runs')]:
        refusal = project.api.post("forecast", content=body)
        assert (refusal.status_code, words in refusal.json()["detail"]) == (400, True)


def test_a_subgraph_and_an_agent_with_no_graph_are_learnt(server, project):
    with traced(server, project) as run:
        for rounds in (0, 2):
            run(researcher(), rounds=rounds)
    answer = forecast(project, agent="researcher")
    assert answer["visits"] == {"plan": 2, "search": 1, "write": 1, "write/draft": 1, "write/polish": 1}
    assert answer["cost_usd"]["gpt-4.1"]["mean"] == "0.0084"
    assert (answer["endings"], answer["steps"]["mean"], answer["runs_per_month"]) == ({"write": 1}, 6, 60)
    redraft = {"edges": [{"source": "write/polish", "target": "write/draft", "probability": 0.5}]}
    changed = forecast(project, agent="researcher", what_if=redraft, models=["gpt-5"], with_own_models=True)
    assert float(changed["cost_usd"]["gpt-4.1"]["mean"]) == pytest.approx(0.0112, rel=0.01)
    assert changed["visits"]["write/draft"] == pytest.approx(2, abs=0.01)

    for tokens, mean in [(1000, "0.002"), (3000, "0.004")]:  # the second run must not be answered from a cache
        plain = Run("plain")
        plain.call(tokens=(tokens, 0))
        send(project, plain)
        assert forecast(project, agent="plain")["cost_usd"]["gpt-4.1"]["mean"] == mean


def test_a_range_is_spelt_as_in_the_rest_of_the_api(project):
    send(project, Run("plain"))
    for start in ("2026-08-03", "2026-08-03T11:00:00", "2026-08-02T12:00:00-21:47"):
        assert forecast(project, agent="plain", **{"from": start})["learnt_from"] == 1
    for start, words in [("2026-08-04", "in this range"), ("0001-01-01T00:00:00+14:00", "ISO"), ([], "ISO")]:
        refusal = project.api.post("forecast", json={"agent": "plain", "from": start})
        assert (refusal.status_code, words in refusal.json()["detail"]) == (400, True)


class Loop(TypedDict):
    prompt: Annotated[int, operator.add]
    turns: Annotated[int, operator.add]


def test_a_learnt_forecast_predicts_other_real_runs(server, project):
    draw = random.Random(7)

    def reply(messages):
        return Reply("", input_tokens=int(messages[0].text), output_tokens=draw.randint(100, 700))

    model = ScriptedModel(model="gpt-4.1", script=reply)

    def think(state):
        return {"prompt": model.invoke(str(state["prompt"])).usage_metadata["output_tokens"], "turns": 1}

    builder = StateGraph(Loop).add_node(think).add_edge(START, "think")
    builder.add_conditional_edges(
        "think", lambda state: "think" if state["turns"] < 5 and draw.random() < 0.65 else END
    )
    graph = builder.compile(name="loop")
    with traced(server, project) as run:
        for _ in range(2000):
            run(graph, prompt=draw.randint(500, 3000))
    costs = np.zeros(2000)
    for number in range(2000):
        model.billed.clear()
        graph.invoke({"prompt": draw.randint(500, 3000)})
        costs[number] = sum(2 * usage["input_tokens"] + 8 * usage["output_tokens"] for usage in model.billed) / 1e6

    answer = forecast(project, agent="loop")
    assert (answer["learnt_from"], answer["routes"]["nodes"]["think"]["max_visits"]) == (2000, 5)
    resampled = np.random.default_rng(1).choice(costs, (300, 2000))
    for name, measure in [("mean", np.mean), ("p95", lambda values, **axis: np.percentile(values, 95, **axis))]:
        error = measure(resampled, axis=1).std()
        assert float(answer["cost_usd"]["gpt-4.1"][name]) == pytest.approx(measure(costs), abs=3 * error)
