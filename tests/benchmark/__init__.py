"""Time whole commands beside the floor and their peers. guide/speed.md has the figures."""
