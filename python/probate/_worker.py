"""The worker process, and the framing of its messages: see `protocol/src/wire.rs` and the library's `worker.rs`."""

import json
import os
import socket
import struct
import subprocess
import warnings
from typing import Any

from ._errors import Refused
from ._program import VERSION

_LENGTH = struct.Struct("<I")
_DONE = b'{"Done":{"Ok":null}}'
# All that comes before the length of a reply's one blob.
_REPLY_START = _LENGTH.pack(2) + _LENGTH.pack(len(_DONE)) + _DONE
_SECONDS_TO_END = 5
_PIECE_BYTES = 1 << 16

#: As `json.loads`, less its search for an encoding and for spaces; it also gives where the text ends.
parse = json.JSONDecoder().raw_decode


class Worker:
    def __init__(self, program: str | os.PathLike[str]) -> None:
        self.owner = os.getpid()
        self._socket, theirs = socket.socketpair()
        # Whatever `socket.setdefaulttimeout` says: a call has its own limit, and the worker may wait for ever.
        self._socket.settimeout(None)
        with theirs:
            theirs.settimeout(None)
            try:
                # In a session of its own, so that Ctrl-C at an idle prompt does not end it.
                self._process = subprocess.Popen(
                    [program, "--probate-worker"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                raise Refused("unsuitable_machine", f"cannot start {program}: {error}") from error
        self._received = bytearray()
        try:
            if self._parts() != [json.dumps(VERSION).encode()]:
                raise Refused("internal", f"{program} is not Probate {VERSION}")
        except BaseException:
            self.close(at_once=True)
            raise

    def send(self, *parts: bytes) -> None:
        framed = [_LENGTH.pack(len(parts))]
        for part in parts:
            framed += (_LENGTH.pack(len(part)), part)
        try:
            self._socket.sendall(b"".join(framed))
        except ConnectionError:
            raise self._lost() from None

    def reply(self) -> Any:
        received, start = self._received, len(_REPLY_START) + _LENGTH.size
        if not received:
            self._receive()
        # Nearly always one whole reply has come, and nothing else.
        if len(received) > start and received.startswith(_REPLY_START + _LENGTH.pack(len(received) - start)):
            text = received[start:].decode()
            received.clear()
            return parse(text)[0]
        while (parts := self._parts())[0] != _DONE:
            message = json.loads(parts[0])
            if "Done" in message:
                error = message["Done"]["Err"]
                raise Refused(error["code"], error["message"])
            if "Warning" in message["Event"]:
                warnings.warn(message["Event"]["Warning"]["message"], RuntimeWarning, stacklevel=3)
        return json.loads(parts[1])

    def close(self, at_once: bool = False) -> None:
        """A process that was forked from the owner only lets go of its copy of the socket."""
        if os.getpid() == self.owner and self._process.returncode is None:
            try:
                self._socket.shutdown(socket.SHUT_RDWR)
                self._process.wait(0 if at_once else _SECONDS_TO_END)
            except (OSError, subprocess.TimeoutExpired):
                self._process.kill()
                self._process.wait()
        self._socket.close()

    def _parts(self) -> list[bytes]:
        read, unpack = self._read, _LENGTH.unpack
        return [read(unpack(read(4))[0]) for _ in range(unpack(read(4))[0])]

    def _read(self, count: int) -> bytes:
        while len(self._received) < count:
            self._receive()
        data = bytes(self._received[:count])
        del self._received[:count]
        return data

    def _receive(self) -> None:
        try:
            piece = self._socket.recv(_PIECE_BYTES)
        except ConnectionError:
            piece = b""
        if not piece:
            raise self._lost()
        self._received += piece

    def _lost(self) -> Refused:
        self.close()
        return Refused("internal", f"the worker process ended with status {self._process.returncode}")
