"""A real SMTP server that keeps what it receives."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self, port):
        self.port = port
        self.url = f"smtp://127.0.0.1:{port}"
        self.messages = []
        self._recipients = []

    def start(self):
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60)
        self._controller.start()

    def stop(self):
        self._controller.stop()

    def to(self, address):
        """The messages delivered to an address, oldest first."""
        return [message for message, to in zip(self.messages, self._recipients, strict=False) if address in to]

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        self._recipients.append(envelope.rcpt_tos)
        return "250 OK"
