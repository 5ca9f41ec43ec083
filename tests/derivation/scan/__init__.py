"""SPEC section 14."""
