class Refused(Exception):
    """The whole request is refused, with an HTTP status that tells the client not to send it again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
