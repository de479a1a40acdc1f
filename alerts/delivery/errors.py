class DeliveryError(Exception):
    """A message did not arrive. The text is shown in the alert's history."""

    def __init__(self, reason: str, *, retry: bool, wait_s: int = 0) -> None:
        super().__init__(reason)
        self.retry = retry
        self.wait_s = wait_s  # what the receiver asked for
