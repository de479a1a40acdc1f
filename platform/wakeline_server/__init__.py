"""Wiring: settings, routes, the command line and the processes that make up a Wakeline server."""
