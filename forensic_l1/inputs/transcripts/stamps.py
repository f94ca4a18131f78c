"""Time stamps, as transcribers and transcription programs write them."""

import re

CLOCK = r"\d{1,3}:[0-5]?\d(?::[0-5]?\d)?(?:[.,]\d{1,6}|:\d\d)?(?![\d:]\d|\d)"
SECONDS = r"\d{1,8}(?:[.,]\d{1,20})? ?s?"
TO = r"\s{0,3}(?:-{1,2}>|[-–—→]|to)\s{0,3}"


def seconds_of(stamp: str) -> float:
    """Read `75.5`, `1:15.5` or `0:01:15,5`. The frames that end a video's time code are left out."""
    fields = stamp.replace(",", ".").rstrip(" s").split(":")[:3]
    return round(sum(float(field) * 60**place for place, field in enumerate(reversed(fields))), 6)


def times_of(stamp: str) -> tuple[float, float | None]:
    """The start of a stamp, and its end if it is a range."""
    start, *end = re.findall(f"{CLOCK}|{SECONDS}", stamp)
    return seconds_of(start), seconds_of(end[0]) if end else None
