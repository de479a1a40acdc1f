"""Turns LangChain's callbacks into spans. Imported only where LangChain is installed."""
