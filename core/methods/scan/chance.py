"""The exact tests: of flips against the model's own noise, and of one group against the others (SPEC 14.6)."""

from collections.abc import Mapping
from fractions import Fraction
from math import comb

# For so many flips: how many of the two fresh replies to the original, and of the two to the variant, were the new one.
Checks = Mapping[tuple[int, int], int]


def p_value(checks: Checks) -> Fraction:
    """Return the chance that the variant gets so many new outcomes, if each flip's four replies are dealt at random.

    >>> p_value({(0, 2): 3}), p_value({(0, 1): 1, (1, 2): 1}), p_value({(2, 2): 9})
    (Fraction(1, 216), Fraction(1, 4), Fraction(1, 1))
    """
    coins = pairs = to_originals = 0
    for (original, variant), flips in checks.items():
        if original + variant == 2:  # the original gets none, one or both in 1, 4 and 1 of the 6 deals
            pairs += flips
            to_originals += original * flips
        elif (original + variant) % 2:  # the odd one goes either way
            coins += flips
            to_originals += (original > variant) * flips
    return Fraction(_deals(coins, pairs, to_originals), 2**coins * 6**pairs)


def sign_p_value(wins: int, losses: int) -> Fraction:
    """Return the chance of so many wins or more with a fair coin."""
    return Fraction(_deals(wins + losses, 0, losses), 2 ** (wins + losses))


def _deals(coins: int, pairs: int, most: int) -> int:
    """Return the sum of the coefficients of (1 + x)^coins (1 + 4x + x²)^pairs, up to that of x^most.

    The polynomial's derivative gives each coefficient from the three before it, so no convolution is held.
    """
    total, last, second, third = 1, 1, 0, 0
    for power in range(most):
        weighted = (
            (coins + 4 * pairs - 5 * power) * last
            + (4 * coins + 6 * pairs - 5 * (power - 1)) * second
            + (coins + 2 * pairs - (power - 2)) * third
        )
        last, second, third = weighted // (power + 1), last, second
        total += last
    return total


def group_p_value(flips: int, cases: int, all_flips: int, all_cases: int) -> Fraction:
    """Return the chance that a group gets so many of all the flips, if those fall on cases at random (Fisher's test).

    >>> group_p_value(2, 2, 2, 4), group_p_value(0, 2, 2, 4)
    (Fraction(1, 6), Fraction(1, 1))
    """
    steady = all_cases - all_flips
    ways = total = comb(all_flips, flips) * comb(steady, cases - flips)
    for taken in range(flips, min(cases, all_flips)):  # each term follows from the one before
        ways = ways * (all_flips - taken) * (cases - taken) // ((taken + 1) * (steady - cases + taken + 1))
        total += ways
    return Fraction(total, comb(all_cases, cases))
