"""What is due, and what was missed. It is given its records and its date, and calls no model."""
