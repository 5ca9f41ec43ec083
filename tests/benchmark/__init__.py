"""Time whole commands beside the floor and the fastest peer. guide/speed.md has the figures."""
