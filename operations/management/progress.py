import sys
from typing import Any

import click


def progress_bar(label: str, length: int) -> Any:
    """On standard error, since an export may go to standard output."""
    return click.progressbar(length=length, label=label, file=sys.stderr)
