"""SPEC sections 2 and 3, and how numbers are read and published."""

import hashlib
import math
from decimal import Decimal
from fractions import Fraction

SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r"}


def exact(number):
    return Fraction(str(number))


def publish(value, scale=1):
    return None if value is None else round(Fraction(value) * scale * 10**6) / 10**6


def percent(value):
    return publish(value, 100)


def mean(values):
    """Of those that are defined."""
    defined = [value for value in values if value is not None]
    return sum(defined, Fraction(0)) / len(defined) if defined else None


def above(left, right):
    return left is not None and right is not None and left > right


def text_bytes(text):
    return "".join(f"\\u{ord(c):04x}" if 0xD800 <= ord(c) <= 0xDFFF else c for c in text).encode()


def sha256(text):
    return hashlib.sha256(text_bytes(text)).hexdigest()


def float_text(number):
    if not math.isfinite(number):
        raise ValueError("not finite")
    sign = "-" if math.copysign(1, number) < 0 else ""
    if number == 0:
        return sign + "0.0"
    spellings = (f"{abs(number):.{places}e}" for places in range(17))
    shortest = next(spelling for spelling in spellings if float(spelling) == abs(number))
    if not 1e-4 <= abs(number) < 1e16:
        return sign + shortest
    plain = format(Decimal(shortest), "f")
    return sign + (plain if "." in plain else plain + ".0")


def canonical(value):
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return float_text(value)
    if isinstance(value, str):
        return '"' + "".join(SHORT_ESCAPES.get(c, f"\\u{ord(c):04x}" if c < " " else c) for c in value) + '"'
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in sorted(value)) + "}"


def digest(value):
    return sha256(canonical(value))


def ledger(records):
    previous, lines = "0" * 64, ""
    for record in records:
        body = canonical(record)
        previous = sha256(previous + body)
        lines += f'{body[:-1]},"record_sha256":"{previous}"}}\n'
    return text_bytes(lines).decode()


def seed(*parts):
    return int(sha256("\u2016".join(parts))[:16], 16)


class Stream:
    def __init__(self, state):
        self.state = state

    def output(self):
        self.state = z = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
        return z ^ (z >> 31)

    def below(self, m):
        return self.output() % m

    def deal(self, items, places):
        for i in range(places):
            j = i + self.below(len(items) - i)
            items[i], items[j] = items[j], items[i]
        return items

    def shuffle(self, items):
        return self.deal(items, len(items))
