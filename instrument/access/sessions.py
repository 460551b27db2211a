"""Who is logged in. Sessions live in memory, so a restart ends them. Safe from any thread."""

import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from analysis.settings import Frozen
from instrument.access.accounts import Credentials, password_matches
from instrument.errors import DiskError, LoginError, ThrottledError
from instrument.store.audit import audit
from instrument.store.database import Database
from instrument.store.service.accounts import Account, account_key, find_account

DEMO_ENGINEER = "demo engineer"
_LONGEST_SESSION_S = 12 * 3600
_FAILURES_COUNT_S = 300
_MOST_FAILURES_OF_A_NAME = 5
_MOST_FAILURES = 20


class Login(Frozen):
    token: str
    """Send it as `Authorization: Bearer TOKEN`."""
    engineer: str
    timeout_s: float
    """The session ends after this long without a service request."""


@dataclass
class _Session:
    engineer: str
    account: Account | None
    """As it was at login: a new password, or its removal, ends the session."""
    started_s: float
    used_s: float


class Sessions:
    def __init__(self, database: Database, timeout_s: float, *, demo: bool) -> None:
        self.offers_demo = demo
        self.clock: Callable[[], float] = time.monotonic
        self._database = database
        self._timeout_s = timeout_s
        self._sessions: dict[str, _Session] = {}
        self._failures: list[tuple[float, str]] = []
        self._one_login = threading.Lock()

    def log_in(self, credentials: Credentials) -> Login:
        key = account_key(credentials.name)
        with self._one_login:
            self._throttle(key)
            with self._database.reading() as db:
                account = find_account(db, credentials.name)
            if not password_matches(account, credentials.password) or account is None:
                self._failures.append((self.clock(), key))
                # An unknown name may be a password typed into the wrong box.
                self._record(account.name if account else "unknown name", "login.fail")
                raise LoginError("The name or the password is wrong.")
            self._failures = [failure for failure in self._failures if failure[1] != key]
            return self._begin(account.name, account)

    def log_in_as_demo(self) -> Login:
        if not self.offers_demo:
            raise LoginError("Only a simulated instrument has a demo login. Give your name.")
        with self._one_login:
            return self._begin(DEMO_ENGINEER, None)

    def log_out(self, token: str) -> None:
        if session := self._sessions.pop(token, None):
            self._record(session.engineer, "logout")

    def engineer(self, token: str | None) -> str:
        """The name behind a token, whose timeout starts again. Raises LoginError."""
        session = self._sessions.get(token or "")
        if session is None or self._lapsed(session) or not self._account_stands(session):
            raise LoginError("Log in as a service engineer.")
        session.used_s = self.clock()
        return session.engineer

    def _begin(self, engineer: str, account: Account | None) -> Login:
        for old, session in list(self._sessions.items()):
            if self._lapsed(session):
                self._sessions.pop(old, None)
        self._record(engineer, "login")
        token, now_s = secrets.token_urlsafe(), self.clock()
        self._sessions[token] = _Session(engineer, account, now_s, now_s)
        return Login(token=token, engineer=engineer, timeout_s=self._timeout_s)

    def _lapsed(self, session: _Session) -> bool:
        ends_s = min(session.used_s + self._timeout_s, session.started_s + _LONGEST_SESSION_S)
        return self.clock() > ends_s

    def _account_stands(self, session: _Session) -> bool:
        if session.account is None:
            return True
        with self._database.reading() as db:
            return find_account(db, session.engineer) == session.account

    def _throttle(self, key: str) -> None:
        since_s = self.clock() - _FAILURES_COUNT_S
        self._failures = [failure for failure in self._failures if failure[0] > since_s]
        own = [failure for failure in self._failures if failure[1] == key]
        for failures, most in ((own, _MOST_FAILURES_OF_A_NAME), (self._failures, _MOST_FAILURES)):
            if len(failures) >= most:
                raise ThrottledError(math.ceil(failures[0][0] - since_s))

    def _record(self, who: str, action: str) -> None:
        # A full disk must not lock out the engineer who has come to look at it.
        with suppress(DiskError), self._database.writing() as db:
            audit(db, who, action)
