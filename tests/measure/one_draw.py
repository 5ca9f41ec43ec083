"""The interval and floor of methods 1 and 2, one draw at a time: what the core's lanes must equal."""

from fractions import Fraction

MASK = 2**64 - 1


def noise(a, b, state):
    def draw(below):
        nonlocal state
        z = state = (state + 0x9E3779B97F4A7C15) & MASK
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
        z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
        return (z ^ z >> 31) % below

    def gap(x, y):
        return sum(abs(x.count(option) * size_b - y.count(option) * size_a) for option in range(len(a)))

    in_a, in_b = ([option for option, count in enumerate(counts) for _ in range(count)] for counts in (a, b))
    size_a, size_b = len(in_a), len(in_b)
    gaps = sorted(gap([in_a[draw(size_a)] for _ in in_a], [in_b[draw(size_b)] for _ in in_b]) for _ in range(10_000))
    pool, dealt = sorted(in_a + in_b), 0
    for _ in range(10_000):
        for place in range(size_a):
            other = place + draw(size_a + size_b - place)
            pool[place], pool[other] = pool[other], pool[place]
        dealt += gap(pool[:size_a], pool[size_a:])
    scale = 2 * size_a * size_b
    return Fraction(gaps[249], scale), Fraction(gaps[9749], scale), Fraction(dealt, 10_000 * scale)
