"""Why a setting was refused, in plain words in place of pydantic's."""

from pydantic_core import ErrorDetails

# By the type of error. The blanks are those of its context.
REASONS = {
    "greater_than": "Give a number above {gt}",
    "greater_than_equal": "Give a number of at least {ge}",
    "less_than": "Give a number below {lt}",
    "less_than_equal": "Give a number of at most {le}",
    "decimal_max_places": "Give an amount with at most {decimal_places} decimal places",
    "decimal_max_digits": "This amount is too large. Give a smaller one",
    "decimal_whole_digits": "This amount is too large. Give a smaller one",
    "string_too_long": "This text is too long. Shorten it to at most {max_length:,} characters",
    "string_too_short": "This text is empty or too short. Fill it in",
    "string_pattern_mismatch": "The setting does not allow this form. Check it for spaces and stray marks",
    "too_long": "This list is too long. Give at most {max_length:,} entries",
    "too_short": "This list is too short. Give at least {min_length}",
    "literal_error": "Choose {expected}",
    "missing": "This is needed. Fill it in",
    "extra_forbidden": "There is no such setting. Check its spelling",
    "json_invalid": "This is not valid JSON ({error})",
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), "Give a whole number"),
    **dict.fromkeys(("float_parsing", "float_type", "decimal_parsing", "finite_number"), "Give a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "Give true or false"),
    **dict.fromkeys(("date_parsing", "date_from_datetime_parsing"), "Write the date year first, as in 2031-06-30"),
    "string_type": "Give this as text",
}


def reason_for(problem: ErrorDetails) -> str:
    """Without a full stop. A check of our own has worded its reason already."""
    if problem["type"] in REASONS:
        return REASONS[problem["type"]].format_map(problem.get("ctx", {}))
    return problem["msg"].removeprefix("Value error, ").rstrip(".")
