from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from core.archive.calendar import Calendar
from core.archive.coverage import Scheduled, coverage, unrecorded_gaps

DAYS = st.dates(date(2027, 1, 1), date(2029, 12, 31)).map(date.isoformat)
CALENDARS = st.builds(Calendar, DAYS, st.none() | st.integers(5, 60), st.integers(1, 31))


@given(CALENDARS, DAYS)
def test_periods_follow_each_other_and_windows_never_overlap(calendar, today):
    periods = calendar.periods(today)
    assert [period.due for period in periods[1:]] == [period.next_due for period in periods[:-1]]
    assert all(period.due < period.closes <= period.next_due for period in periods)
    assert periods[-1].due <= today < periods[-1].next_due if periods else today < calendar.start


@given(CALENDARS, st.lists(DAYS, min_size=1, max_size=5))
def test_every_closed_due_day_gets_one_row_whenever_the_cycle_looks(calendar, days):
    events = [{"record_type": "archive", "date": min(days)}]
    for today in sorted(days):
        events += list(unrecorded_gaps([Scheduled("job", min(days), None)], calendar, events, today))
    closed = [period for period in calendar.periods(max(days)) if period.closes <= max(days)]
    assert len(events) == 1 + len(closed)
    assert [(row.date, row.cause) for row in coverage(events)] == [
        (period.due, "before_archive_start" if period.closes <= min(days) else "dormant") for period in closed
    ]
