"""Three motors that follow a queue of straight moves, and the carriage that they push.

Places are in mm from the homing switches. Every move ends at rest: corners are not blended.
"""

import math
from collections import deque
from dataclasses import dataclass

from firmware_protocol.events import Vector


@dataclass(frozen=True, slots=True)
class Move:
    end_mm: Vector
    speed_mm_per_s: float
    acceleration_mm_per_s2: float


class _Ramp:
    """A move under way: it speeds up, cruises, and brakes to rest."""

    def __init__(self, move: Move, start_mm: Vector, start_s: float, speed: float = 0.0) -> None:
        self.move = move
        self._start_mm, self._start_s, self._first_speed = start_mm, start_s, speed
        self._length = math.dist(start_mm, move.end_mm)
        rate = move.acceleration_mm_per_s2
        self._peak = min(move.speed_mm_per_s, math.sqrt(rate * self._length + speed**2 / 2))
        cruise_mm = self._length - (2 * self._peak**2 - speed**2) / (2 * rate)
        self._rise_s = (self._peak - speed) / rate
        self.end_s = start_s + self._rise_s + cruise_mm / self._peak + self._peak / rate

    def at(self, now_s: float) -> Vector:
        return self._point(self.progress(now_s)[0])

    def braking(self, now_s: float) -> "_Ramp | None":
        """The quickest stop from here, or None if it has not begun to move."""
        gone_mm, speed = self.progress(now_s)
        rate = self.move.acceleration_mm_per_s2
        here, stop = self._point(gone_mm), self._point(gone_mm + speed**2 / (2 * rate))
        return _Ramp(Move(stop, speed, rate), here, now_s, speed) if stop != here else None

    def progress(self, now_s: float) -> tuple[float, float]:
        """Distance gone and speed."""
        rate = self.move.acceleration_mm_per_s2
        left_s = self.end_s - now_s
        if left_s < self._peak / rate:
            return self._length - rate * left_s**2 / 2, rate * left_s
        rise_s = min(now_s - self._start_s, self._rise_s)
        speed = self._first_speed + rate * rise_s
        cruise_s = now_s - self._start_s - rise_s
        return (self._first_speed + speed) / 2 * rise_s + speed * cruise_s, speed

    def _point(self, gone_mm: float) -> Vector:
        return tuple(
            start + (end - start) * gone_mm / self._length
            for start, end in zip(self._start_mm, self.move.end_mm, strict=True)
        )


class Motion:
    def __init__(self, start_mm: Vector, slack_mm: Vector = (0.0, 0.0, 0.0)) -> None:
        self.motor_mm = start_mm
        self.carriage_mm = start_mm
        """Level with the motor after a move up; left above it by the slack after a move down."""
        self.last_moved_s = -math.inf
        self.held = False
        self._slack_mm = slack_mm
        self._now_s = 0.0
        self._ramp: _Ramp | None = None
        self._queue: deque[Move] = deque()

    @property
    def moving(self) -> bool:
        return self._ramp is not None

    @property
    def speed_mm_per_s(self) -> float:
        return self._ramp.progress(self._now_s)[1] if self._ramp else 0.0

    @property
    def queued(self) -> int:
        return len(self._queue)

    @property
    def next_change_s(self) -> float:
        return self._ramp.end_s if self._ramp else math.inf

    @property
    def destination_mm(self) -> Vector:
        if self._queue:
            return self._queue[-1].end_mm
        return self._ramp.move.end_mm if self._ramp else self.motor_mm

    def add(self, move: Move) -> None:
        self._queue.append(move)
        self._start_next()

    def advance(self, now_s: float) -> None:
        """To a time no later than `next_change_s`."""
        self._now_s = now_s
        if self._ramp is None:
            return
        arrived = now_s >= self._ramp.end_s
        self.motor_mm = self._ramp.move.end_mm if arrived else self._ramp.at(now_s)
        self.carriage_mm = tuple(
            min(max(carriage, motor), motor + slack)
            for carriage, motor, slack in zip(
                self.carriage_mm, self.motor_mm, self._slack_mm, strict=True
            )
        )
        self.last_moved_s = now_s
        if arrived:
            if self._queue and self._queue[0] is self._ramp.move:
                self._queue.popleft()
            self._ramp = None
            self._start_next()

    def hold(self) -> None:
        """Brake, and keep the queue."""
        self.held = True
        self._ramp = self._ramp and self._ramp.braking(self._now_s)

    def resume(self) -> None:
        self.held = False
        self._start_next()

    def cancel(self) -> None:
        """Brake, and drop the queue."""
        self._queue.clear()
        self._ramp = self._ramp and self._ramp.braking(self._now_s)

    def kill(self) -> None:
        """Stop dead."""
        self._queue.clear()
        self._ramp = None
        self.held = False

    def _start_next(self) -> None:
        while self._queue and self._ramp is None and not self.held:
            if math.dist(self._queue[0].end_mm, self.motor_mm) < 1e-9:
                self._queue.popleft()
            else:
                self._ramp = _Ramp(self._queue[0], self.motor_mm, self._now_s)
