"""Telling a full disk and a lost database from other failures."""

import errno
import sqlite3

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

DISK_FULL = "The server's disk is full. Free some space, then try again."
OUT_OF_REACH = "The database cannot be reached or written to just now. Try again shortly."

_POSTGRESQL_DISK_FULL = "53100"
_POSTGRESQL_TOO_LARGE = "54"


def outage(error: BaseException | None) -> str | None:
    """DISK_FULL or OUT_OF_REACH, if one of them lies behind this error."""
    if error is None:
        return None
    if _is_full_disk(error.orig if isinstance(error, DBAPIError) else error):
        return DISK_FULL
    if isinstance(error, DBAPIError):
        unreachable = isinstance(error, OperationalError | InterfaceError) and not _is_our_fault(error.orig)
        return OUT_OF_REACH if unreachable or error.connection_invalidated else None
    return outage(error.__cause__)


def _is_our_fault(error: BaseException | None) -> bool:
    """Both drivers also call it operational when a statement is wrong or too large."""
    is_wrong = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
    return is_wrong or str(getattr(error, "sqlstate", "")).startswith(_POSTGRESQL_TOO_LARGE)


def _is_full_disk(error: BaseException | None) -> bool:
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
        or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )
