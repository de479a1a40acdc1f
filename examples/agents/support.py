"""A support agent that routes by intent: simple questions go to a cheap model, hard ones to a dear one."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.retrievers import BaseRetriever
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from pydantic import SkipValidation

import wakeline
from examples.agents import shop
from examples.conditions import Conditions
from examples.scripted import Reply, ScriptedModel

LABELS = {
    "classify": ("Reading your question", "👀"),
    "quick_answer": ("Writing an answer", "✍️"),
    "search_policies": ("Checking our policies", "🔎"),
    "expert_answer": ("Thinking", "🧠"),
}


class State(MessagesState):
    intent: str
    policies: list[str]


class PolicySearch(BaseRetriever):
    conditions: SkipValidation[Conditions]

    def _get_relevant_documents(self, query: str, **options: Any) -> list[Document]:
        self.conditions.work(0.15)
        topic = shop.topic_of(query) or shop.TOPICS[0]
        text = topic.answer.format(product="product")
        return [Document(text, metadata={"page": f"policies/{topic.cue.partition('|')[0]}"})]


def support(conditions: Conditions | None = None, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Any:
    """A question about a charge, an invoice, a warranty or customs is hard; any other is simple."""
    conditions = conditions or Conditions()

    def intent(messages: list[BaseMessage]) -> str:
        topic = shop.topic_of(shop.question(messages))
        return "hard" if topic and topic.hard else "simple"

    def answer(messages: list[BaseMessage]) -> Reply:
        asked = shop.question(messages)
        topic = shop.topic_of(asked)
        if topic is None:
            return Reply("Of course. I've added a note to your account, and a summary is on its way to your inbox.")
        thinking = conditions.rng.randrange(80, 420) if topic.hard else 0
        return Reply(topic.answer.format(product=shop.product_in(asked)), reasoning_tokens=thinking)

    router = ScriptedModel(model="gpt-4.1-nano", script=intent, conditions=conditions, preamble_tokens=350)
    cheap = ScriptedModel(script=answer, conditions=conditions, preamble_tokens=1_300, streaming=True)
    dear = ScriptedModel(
        model="claude-sonnet-4-5", script=answer, conditions=conditions, preamble_tokens=3_400, streaming=True
    )
    policies = PolicySearch(conditions=conditions)

    def classify(state: State) -> dict[str, Any]:
        prompt = SystemMessage("Is the customer's last message simple or hard? Answer with one word.")
        return {"intent": router.invoke([prompt, *state["messages"]]).text}

    def quick_answer(state: State) -> dict[str, Any]:
        return {"messages": [cheap.invoke([SystemMessage("Answer in two sentences."), *state["messages"]])]}

    def search_policies(state: State) -> dict[str, Any]:
        return {"policies": [page.page_content for page in policies.invoke(shop.question(state["messages"]))]}

    def expert_answer(state: State) -> dict[str, Any]:
        prompt = SystemMessage("Resolve the customer's problem within these policies:\n" + "\n".join(state["policies"]))
        return {"messages": [dear.invoke([prompt, *state["messages"]])]}

    def by_intent(state: State) -> str:
        return state["intent"]

    graph = StateGraph(State)
    for node in (classify, quick_answer, search_policies, expert_answer):
        graph.add_node(node)
    graph.add_edge(START, "classify")
    graph.add_conditional_edges("classify", by_intent, {"simple": "quick_answer", "hard": "search_policies"})
    graph.add_edge("search_policies", "expert_answer")
    graph.add_edge("quick_answer", END)
    graph.add_edge("expert_answer", END)
    return wakeline.watch(graph.compile(checkpointer, name="support"), labels=LABELS)
