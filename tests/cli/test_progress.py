import time
from concurrent.futures import ThreadPoolExecutor

from modelcheck.progress import advance, status, step


def later(seconds):
    return status(time.monotonic() + seconds)


def test_rows_done_and_the_time_left_at_that_pace():
    with step("Measuring", 10_000):
        assert later(5) == "Measuring: 0 of 10,000 rows"
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(advance, [20] * 100))
        assert later(600) == "Measuring: 2,000 of 10,000 rows, about 40 min left"
        advance(8000), advance(5000)
        assert later(30) == "Measuring, pass 2: 5,000 of 10,000 rows, about 30 s left"


def test_no_time_is_promised_without_a_total_that_holds():
    with step("Outer", 5), step("Reading \x1b[2J"):
        advance(7)
        assert later(5) == "Reading [2J: 7 rows"
    with step("Reading", 5):
        advance(7)
        assert later(5) == "Reading: 7 rows"


def test_rows_outside_any_step_are_not_counted():
    advance(7)
    assert later(5) == "Checking"
