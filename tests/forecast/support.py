import copy
import json

from insights.forecast.described import DescribedAgent
from insights.forecast.predict import predict
from insights.forecast.question import read_question

CALL = {"output_tokens": [400, 700]}
EXAMPLE = {
    "start": "plan",
    "start_tokens": [100, 400],
    "nodes": {
        "plan": CALL | {"next": {"search": 0.95, "give_up": 0.05}},
        "search": CALL | {"next": {"plan": 1}, "max_visits": 56, "then": "answer"},
        "give_up": CALL,
        "answer": CALL,
    },
}
LISTED_MODELS = [
    "gpt-5",
    "gpt-5-mini",
    "gpt-4.1",
    "gpt-4o-mini",
    "claude-opus-4-5",
    "claude-sonnet-4-5",
    "claude-haiku-4-5",
    "gemini-2.5-pro",
    "gemini-2.5-flash",
    "deepseek-chat",
]
PRICES = {"big": {"input": 2, "output": 8, "cache_read": 0.5}, "small": {"input": 0.2, "output": 0.8}}


def example(**changed_nodes):
    graph = copy.deepcopy(EXAMPLE)
    for name, changes in changed_nodes.items():
        graph["nodes"][name] = graph["nodes"].get(name, {}) | changes
    return graph


def ask_text(text, agent=None, tariffs=None):
    question = read_question(text)
    return predict(question, agent or DescribedAgent(question.graph), (tariffs or {}).get)


def ask(graph, tariffs=None, **question):
    return ask_text(json.dumps({"graph": graph, "prices": PRICES} | question), tariffs=tariffs)
