"""The only place that asks for the date and time. Both are UTC."""

from datetime import datetime, timezone


def now() -> datetime:
    return datetime.now(timezone.utc)


def timestamp() -> str:
    return now().isoformat(timespec="milliseconds").replace("+00:00", "Z")


def today() -> str:
    return now().date().isoformat()
