"""The error that an operator sees."""

import click


class SetupError(click.ClickException):
    """Something about the machine or the settings is wrong. The message names it, and is shown with no traceback."""
