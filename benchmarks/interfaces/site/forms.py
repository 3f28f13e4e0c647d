"""What a browser would send from a page's forms."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    action: str
    values: dict[str, list[str]] = field(default_factory=dict)  # as the page has them
    unanswered: dict[str, str] = field(default_factory=dict)  # an answer for each empty box or group of radio buttons

    def __contains__(self, name: str) -> bool:
        return name in self.values or name in self.unanswered


def forms_in(page: str) -> list[Form]:
    """Those that post."""
    reader = _Reader()
    reader.feed(page)
    return reader.forms


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.forms: list[Form] = []
        self.form, self.select, self.textarea = Form(""), "", ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        name, kind, values = given.get("name", ""), given.get("type", "text"), self.form.values
        if tag == "form":
            self.form = Form(given.get("action", ""))
            self.forms += [self.form] if given.get("method") == "post" else []
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in given or self.select not in values):
            values[self.select] = [given["value"]]
        elif tag == "textarea":
            self.textarea, values[name] = name, [""]
        elif tag == "input" and name and kind != "file":
            if kind not in ("radio", "checkbox") or "checked" in given:
                values.setdefault(name, []).append(given.get("value", "on" if kind == "checkbox" else ""))
            if kind in ("radio", "text"):
                self.form.unanswered.setdefault(name, given.get("value") or "Something")

    def handle_data(self, data: str) -> None:
        if self.textarea:
            self.form.values[self.textarea] = [data.removeprefix("\n")]

    def handle_endtag(self, tag: str) -> None:
        self.textarea = ""
