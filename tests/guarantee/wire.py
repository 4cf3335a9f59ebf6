"""A relay between a worker and Postgres that can stop at any message of the worker's."""

import socket
import threading
from contextlib import suppress

from psycopg.conninfo import conninfo_to_dict, make_conninfo


class Relay:
    """Counts statements and COPY messages over all its connections, and calls `fault` at one.

    With `delivered`, the server gets that message and answers it, but the worker never hears.
    Afterwards that one connection is cut, and new ones work.
    """

    def __init__(self, dsn, step, fault, delivered):
        self._server = conninfo_to_dict(dsn)["host"], int(conninfo_to_dict(dsn).get("port", 5432))
        self._left, self._fault, self._delivered = step, fault, delivered
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.fired = False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _cut(self._listener)

    def through(self, dsn):
        port = self._listener.getsockname()[1]
        return make_conninfo(
            dsn, host="127.0.0.1", port=port, sslmode="disable", gssencmode="disable"
        )

    def _accept(self):
        with suppress(OSError):
            while True:
                worker, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[worker], daemon=True).start()

    def _serve(self, worker):
        ends, muted, answered = [worker], threading.Event(), threading.Event()
        with suppress(OSError), worker.makefile("rb") as sent:
            ends.append(server := socket.create_connection(self._server))
            for end in ends:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(
                target=_answer, args=[server, worker, muted, answered], daemon=True
            ).start()
            for kind, message in _messages(sent):
                self._left -= kind in (b"Q", b"d", b"c")
                if self._left < 0 and not self.fired:
                    self.fired = True
                    if self._delivered:
                        muted.set()
                        server.sendall(message)
                        answered.wait(0 if kind == b"d" else 10)  # Rows get no answer.
                    self._fault()
                    break
                server.sendall(message)
        for end in ends:
            _cut(end)


def _messages(stream):
    kind = b""  # The startup message alone has none.
    while len(size := stream.read(4)) == 4:
        yield kind, kind + size + stream.read(int.from_bytes(size) - 4)
        kind = stream.read(1)


def _answer(server, worker, muted, answered):
    with suppress(OSError):
        while (data := server.recv(65536)) and not muted.is_set():
            worker.sendall(data)
    answered.set()
    if not muted.is_set():
        _cut(worker)


def _cut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
