"""Tells the SDK what to stop. docs/budgets.md describes what is asked and answered."""

from alerts.brake.answering import answer

__all__ = ["answer"]
