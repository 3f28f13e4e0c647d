"""Rows of the benchmark's tables."""


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def met(holds: object) -> str:
    return "yes" if holds else "NO"
