"""The scan: from a user's cases to their variants, and to the protocol that asks them."""
