"""A virtual Grbl 1.1h or grblHAL: bytes and the time go in, bytes come out."""

import math
import re
from collections.abc import Mapping

from firmware_protocol import commands
from firmware_protocol.events import Dialect
from firmware_protocol.virtual.board import ZERO, Board
from firmware_protocol.virtual.gcode import Modes, RefusedError
from firmware_protocol.virtual.lines import (
    HomingFailedError,
    Waits,
    run_gcode,
    run_system_command,
)
from firmware_protocol.virtual.motion import Motion

_RESUME = b"~"
_IGNORED = re.compile(r"\(.*?\)|;.*|\s")


class VirtualController:
    """`board` is open to inspection, and its `switches_work` can be turned off."""

    def __init__(self, dialect: Dialect, settings: Mapping[int, float], motion: Motion) -> None:
        self.board = Board(dialect, settings, motion)
        self._received = bytearray()
        self._line = bytearray()
        self._last_line_end = b""
        self._running: Waits | None = None
        self._wake_s = math.inf
        self._sticky_error = 0
        self.reboot()

    @property
    def next_change_s(self) -> float:
        """When it may next have something to say unasked."""
        return min(self._wake_s, self.board.motion.next_change_s)

    def exchange(self, data: bytes, now_s: float) -> bytes:
        """Run until this time, receive the data, and give all that was said since the last call."""
        while self.next_change_s <= now_s:
            self._run(self.next_change_s)
        self._run(now_s)
        for code in data:
            self._receive(bytes([code]))
        said = bytes(self.board.output)
        self.board.output.clear()
        return said

    def reboot(self) -> None:
        """Lose power for a moment, and with it the position."""
        board = self.board
        board.origin_mm, board.g92_mm = board.motion.motor_mm, ZERO
        board.homed = False
        board.locked = self._must_home_first
        self._start()

    def hit_limit_switch(self) -> None:
        self.board.homing = False
        self.board.raise_alarm(1)

    @property
    def _must_home_first(self) -> bool:
        lock_bits = 5 if self.board.is_hal else 1
        return int(self.board.settings[22]) & lock_bits == lock_bits and not self.board.homed

    def _receive(self, byte: bytes) -> None:
        board = self.board
        if byte == commands.RESET:
            self._reset()
        elif board.needs_reset and not board.is_hal:
            return
        elif byte == commands.STATUS:
            board.status_owed = True
            if not board.homing:
                board.report_status()
        elif byte == commands.HOLD and board.state in ("Idle", "Run"):
            board.motion.hold()
        elif byte == commands.JOG_CANCEL or (byte == commands.HOLD and not board.is_hal):
            if board.state == "Jog":
                board.motion.cancel()
        elif byte == _RESUME:
            if board.state == "Hold:0":
                board.motion.resume()
                self._run(board.now_s)
        elif byte != commands.HOLD and len(self._received) < board.firmware.receive_bytes:
            self._received += byte
            self._run(board.now_s)

    def _run(self, now_s: float) -> None:
        board = self.board
        was_running = board.motion.moving and not board.homing
        board.now_s = now_s
        board.motion.advance(now_s)
        if was_running and board.settings[21] and max(board.motion.motor_mm) >= 0:
            self.hit_limit_switch()
        if board.jogging and not board.motion.moving:
            board.jogging, board.programmed_mm = False, board.machine_mm
        self._wake_s = math.inf
        if board.needs_reset and not board.is_hal:
            return
        if board.needs_reset:
            self._running = None
        while self._running or self._take_line():
            assert self._running
            try:
                self._wake_s = next(self._running)
                return
            except StopIteration:
                self._answer(0)
            except RefusedError as refusal:
                self._answer(refusal.code)
            except HomingFailedError:
                self._reset()

    def _take_line(self) -> bool:
        while self._received and not self.board.motion.held:
            byte = bytes([self._received.pop(0)])
            if byte not in b"\r\n":
                self._last_line_end = b""
                if len(self._line) < 1024:
                    self._line += byte
            elif self.board.is_hal and self._last_line_end not in (b"", byte):
                self._last_line_end = b""  # grblHAL takes CRLF as one line end.
            else:
                self._last_line_end = byte
                self._running = self._execute(self._line.decode("latin-1"))
                self._line.clear()
                return True
        return False

    def _execute(self, text: str) -> Waits:
        board = self.board
        line = _IGNORED.sub("", text).upper()
        if len(line) > board.firmware.longest_line:
            raise RefusedError(11)
        if board.needs_reset:
            raise RefusedError(79)
        if line.startswith("$"):
            yield from run_system_command(board, line)
        elif line and self._sticky_error:
            raise RefusedError(self._sticky_error)
        elif line:
            yield from run_gcode(board, line)

    def _answer(self, error: int) -> None:
        self._running = None
        self.board.say(f"error:{error}" if error else "ok")
        if self.board.is_hal:
            self._sticky_error = error
            if error:
                self._last_line_end = b""

    def _reset(self) -> None:
        board = self.board
        if board.homing or board.motion.moving:
            board.raise_alarm(6 if board.homing else 3)
        if self._running and not board.is_hal:
            board.say("ok")  # Grbl acknowledges the line that the reset cut short.
        if not board.is_hal:
            board.g92_mm = ZERO
        self._start()

    def _start(self) -> None:
        board = self.board
        board.motion.kill()
        board.modes, board.programmed_mm = Modes(), board.machine_mm
        board.homing = board.jogging = board.needs_reset = board.status_owed = False
        board.offset_changed()
        self._received.clear()
        self._line.clear()
        self._running, self._wake_s, self._sticky_error = None, math.inf, 0
        board.say("", board.firmware.banner)
        if board.is_hal and self._must_home_first:
            board.raise_alarm(11)
            board.say("[MSG:Homing cycle required]")
        elif board.locked:
            board.say("[MSG:'$H'|'$X' to unlock]")
