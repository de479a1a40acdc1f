class DeliveryError(Exception):
    """A message did not arrive. The text is shown in the alert's history."""

    def __init__(self, reason: str, *, retry: bool) -> None:
        super().__init__(reason)
        self.retry = retry
