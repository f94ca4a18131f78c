"""Numbers, sums of money, times and measures, as they are said."""

import re
from collections.abc import Callable

from num2words import num2words

_AMOUNT = r"(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,12})(?:\.\d{1,6})?(?!\d)"
_ALONE = r"(?<![\w.,/-])"
_CURRENCIES = {"$": ("dollar", "cent", "cents"), "£": ("pound", "penny", "pence"), "€": ("euro", "cent", "cents")}
_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}
_SCALE = r"(?:\s?(?P<scale>hundred|thousand|million|billion|trillion|k|mn?|bn?)\b)?"
_UNITS = {
    "km/h": "kilometer per hour",
    "kph": "kilometer per hour",
    "mph": "mile per hour",
    "km": "kilometer",
    "cm": "centimeter",
    "mm": "millimeter",
    "kg": "kilogram",
    "mg": "milligram",
    "ml": "milliliter",
    "lb": "pound",
    "oz": "ounce",
    "hr": "hour",
    "min": "minute",
    "sec": "second",
    "yr": "year",
    "°c": "degree celsius",
    "°f": "degree fahrenheit",
    "°": "degree",
    "ft": "foot",
}
"""Spelt as the pronouncing dictionary spells them. A bare `m` or `g` may be said as a letter, and stays one."""
_DENOMINATORS = {"2": "half", "3": "third", "4": "quarter", "5": "fifth", "8": "eighth"}


def spell_numerals(text: str) -> str:
    """Replace the numerals in lower-case text by words."""
    for pattern, speak in _RULES:
        text = re.sub(pattern, speak, text)
    return text


def _clock(match: re.Match[str]) -> str:
    minutes = "" if match["minutes"] in (None, "00") else re.sub("^0", "oh ", match["minutes"])
    return f" {int(match['hour'])} {minutes} {match['half']} m "


def _minutes(match: re.Match[str]) -> str:
    return " o'clock" if match[1] == "0" else f" oh {match[1]}"


def _money(match: re.Match[str]) -> str:
    unit, coin, coins = _CURRENCIES[match["sign"]]
    # "A $5 note" is said with "dollar".
    is_attribute = match.string[max(0, match.start() - 3) : match.start()].lstrip() == "a "
    whole, _, part = match["amount"].partition(".")
    is_plain = not match["scale"] and not match["upper"]
    if is_plain and len(part) == 2 and whole == "0":
        return f" {int(part)} {coin if part == '01' else coins} "
    if is_plain and len(part) in (0, 2):
        units = unit if whole == "1" or is_attribute else f"{unit}s"
        return f" {_quantity(whole)} {units} {int(part or 0) or ''} "
    upper = f"to {_quantity(match['upper'])}" if match["upper"] else ""
    scale = _SCALES.get(match["scale"], match["scale"] or "")
    return f" {_quantity(match['amount'])} {upper} {scale} {unit}{'' if is_attribute else 's'} "


def _quantity(amount: str) -> str:
    """Keep an amount such as 1984 from being read as a year."""
    return f"{amount[0]},{amount[1:]}" if re.fullmatch(r"[12]\d(?!00)\d\d", amount) else amount


def _decade(match: re.Match[str]) -> str:
    said = num2words(int(match[1]), to="year" if len(match[1]) == 4 else "cardinal")
    return f" {said[:-1]}ies " if said.endswith("y") else f" {said.removeprefix('one ')}s "


def _fraction(match: re.Match[str]) -> str:
    whole, numerator, denominator = match.groups()
    if int(numerator) >= int(denominator):
        return match[0]
    part = _DENOMINATORS[denominator]
    one = "an" if part == "eighth" else "a"
    said = f"{numerator} {part}s" if numerator != "1" else f"{one if whole else 'one'} {part}"
    return f" {whole} and {said} " if whole else f" {said} "


def _range(match: re.Match[str]) -> str:
    """A score (2-1) or a telephone number (555-1234) is said with no "to"."""
    lower, upper = match.groups()
    is_telephone = (len(lower), len(upper)) == (3, 4) and not upper.endswith("00")
    is_years = (len(lower), len(upper)) == (4, 2) and lower[2:] < upper
    rises = float(lower.replace(",", "")) < float(upper.replace(",", ""))
    is_range = (rises or is_years) and not is_telephone and not re.match(r"0\d", lower)
    return f"{lower} to {upper}" if is_range else match[0]


def _measure(match: re.Match[str]) -> str:
    unit, _, rest = _UNITS[match[2]].partition(" ")
    plural = "feet" if unit == "foot" else f"{unit}s"
    return f" {_quantity(match[1])} {unit if match[1] == '1' else plural} {rest} "


def _numeral(match: re.Match[str]) -> str:
    digits = match[1].replace(",", "")
    if len(digits) > 12 or (len(match[1]) > 6 and "," not in match[1]) or (digits[0] == "0" and len(digits) > 1):
        spoken = " ".join(num2words(int(digit)) for digit in digits)
    else:
        is_year = len(match[1]) == 4 and 1100 <= int(digits) < 2100 and not match[2]
        spoken = num2words(int(digits), to="ordinal" if match[3] else "year" if is_year else "cardinal")
    if match[2]:
        spoken += " point " + " ".join(num2words(int(digit)) for digit in match[2])
    return f" {spoken} "


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # "No. 5 of us went" opens with an answer, and "at No. 5" or "No. 5 is mine" with a number.
    (r"(?<=\w )no\. ?(?=\d)|\bno\. ?(?=\d+\b(?! (?!is\b|was\b)[a-z]))|(?<!\w)#(?=\d)", " number "),
    (rf"{_ALONE}(\d\d?(?::\d\d)?(?: ?[ap]m)?) ?[-–] ?(?=\d\d?(?::\d\d| ?[ap]m\b))", r"\1 to "),
    (r"(?<![\w.,:])(?P<hour>0?\d|1[0-2])(?:[:.](?P<minutes>[0-5]\d))? ?(?P<half>[ap])\.?m\b", _clock),
    (r"(?<=\d):0(\d)\b", _minutes),
    (rf"{_ALONE}({_AMOUNT}) ?([$£€])(?! ?\d)", r"\2\1"),
    (rf"(?P<sign>[$£€])\s?(?P<amount>{_AMOUNT})(?:[-–][$£€]?(?P<upper>{_AMOUNT}))?{_SCALE}", _money),
    (r"(?<![\w.,])((?:1\d|20)\d0|[1-9]0|100)'?s\b", _decade),
    (rf"{_ALONE}(?:(\d{{1,3}}) +)?(\d)/([23458])(?![\w/]|[.,]\d)", _fraction),
    (rf"{_ALONE}({_AMOUNT})[-–]({_AMOUNT})(?![-–/]\d)", _range),
    (r"(?<=\w )[-−](?=\d)", "minus "),
    (r"(?<![\w.,])" + rf"({_AMOUNT}) ?({'|'.join(_UNITS)})s?(?!\w)", _measure),
    (r"(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+)|(st|nd|rd|th)\b)?", _numeral),
]
