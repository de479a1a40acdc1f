"""The documented example. The benchmark reads it too, with no Django set up."""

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
