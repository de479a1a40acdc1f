import copy
import json

from insights.forecast.described import DescribedAgent
from insights.forecast.predict import predict
from insights.forecast.question import read_question
from tests.forecast.example import EXAMPLE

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
