"""Hides what a project has chosen not to store."""

from traces.masks.masker import Masker, stored_id

__all__ = ["Masker", "stored_id"]
