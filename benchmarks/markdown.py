"""Rows of the benchmarks' tables."""


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def head(*headings: object) -> str:
    return row(*headings) + "\n" + row(*["---"] * len(headings))


def met(holds: object) -> str:
    return "yes" if holds else "NO"
