from typing import Protocol


class Connection(Protocol):
    def query(self, sql: str) -> list:
        """Raises ConnectionError if the link is down."""

    def ping(self) -> bool:
        """Whether the server still answers. Never raises."""

    def close(self) -> None:
        """Never raises."""


class Connector(Protocol):
    def __call__(self) -> Connection:
        """Raises ConnectionError if the server cannot be reached."""
