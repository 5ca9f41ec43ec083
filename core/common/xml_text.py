"""Write an XML document that may hold any text."""

from xml.etree.ElementTree import Element, indent, tostring

from core.common.terminal import printable


def xml_text(root: Element) -> str:
    """Return the indented document. Control characters and U+FFFE and U+FFFF, which XML cannot hold, are escaped."""
    indent(root)
    text = printable(tostring(root, "unicode")).translate({0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"})
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
