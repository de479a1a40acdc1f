"""Keeps the example agents running against a server, after giving it a month of history."""
