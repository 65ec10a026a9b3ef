"""Gives one server several ports, so that a wrong choice of port shows."""

import select
import socket
from threading import Thread


class Relay:
    def __init__(self, server_port: int, count: int) -> None:
        self.server_port = server_port
        self.last_used: int | None = None
        self.ports: list[int] = []
        for _ in range(count):
            listener = socket.create_server(("127.0.0.1", 0))
            self.ports.append(listener.getsockname()[1])
            Thread(target=self.serve, args=[listener], daemon=True).start()

    def serve(self, listener: socket.socket) -> None:
        while True:
            client, _ = listener.accept()
            self.last_used = listener.getsockname()[1]
            address = ("127.0.0.1", self.server_port)
            with client, socket.create_connection(address) as server:
                copy(client, server)


def copy(one: socket.socket, other: socket.socket) -> None:
    """Passes bytes both ways until either end closes."""
    while True:
        source = select.select([one, other], [], [])[0][0]
        data = source.recv(65536)
        if not data:
            return
        (other if source is one else one).sendall(data)
