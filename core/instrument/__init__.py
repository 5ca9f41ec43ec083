"""Whether the data of a day can be trusted."""
