"""Letters as fixed ranges for a pattern's brackets, since what `\\w` matches grows with each Unicode version."""

CAPITAL = "A-ZÀ-ÖØ-ÞΑ-ΩЀ-ЯԱ-Ֆ"
SMALL = "a-zß-öø-ÿά-ώа-џա-և"
# Latin (with Vietnamese and Romanian), Greek, Cyrillic and Armenian
CASED = "A-Za-zÀ-ÖØ-öø-ſƠơƯưƏəȘ-țḀ-ỹΆΈ-ώЀ-ҁҊ-ӿԱ-Ֆա-և"
# Those, and Hebrew, Arabic, Georgian and Korean: a sentence in them may end with "."
DOTTED = CASED + "\u05d0-\u05ea\u0621-\u064a\u0671-\u06d3\u10d0-\u10f0\uac00-\ud7a3"
DEVANAGARI = "\u0900-\u0963"
HAN_AND_KANA = "\u3041-\u30ff\u4e00-\u9fff"
# Those, and the other scripts of India, and Thai, without their digits
LETTER = (
    DOTTED
    + DEVANAGARI
    + HAN_AND_KANA
    + "".join(f"{chr(block)}-{chr(block + 0x63)}" for block in range(0x0980, 0x0D80, 0x80))
    + "\u0e01-\u0e3a\u0e40-\u0e4e"
)


def letters_for(text: str) -> str:
    """Return the ranges of the letters that a text may hold. A pattern with all of them is slow to compile."""
    return "A-Za-z" if text.isascii() else LETTER
