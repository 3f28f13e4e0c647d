def whole_number(text: str | None, default: int = 0) -> int:
    """A number from an address or a form, small enough for any database. Anything else gives the default."""
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) < 16 else default
