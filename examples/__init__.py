"""Real LangGraph agents on a scripted model, so that they run with no provider and no key."""
