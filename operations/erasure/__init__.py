"""Removing data for good: by age, by trace or end user, and by whole tenant."""
