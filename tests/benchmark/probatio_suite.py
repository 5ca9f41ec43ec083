"""The pytest suite by which `scanner.py` runs Probatio. It supplies `case` and `ask`."""

from probatio import format_jitter


@format_jitter()  # its only relation that needs no material from the user
def test_case(case, ask, probatio):
    probatio.check(case, sut=lambda asked: ask(asked.input))
