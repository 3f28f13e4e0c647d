"""Accounts, sharing and the lists of things."""

from pathlib import Path

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PATIENCE_SECONDS, Sheet
from benchmarks.interfaces.site.visitor import Researcher, Visitor, under
from tagstudy.accounts.models import User
from tagstudy.accounts.people import first_account_key, password_path

PASSWORD = "correct horse battery"


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    site = Researcher(inputs, sheet)
    invited = "\n".join(f"colleague{number}" for number in range(inputs.people))
    site.do("POST /accounts/people/", {"names": invited, "role": "researcher"}, "invite a class")
    colleague = User.objects.get(username="colleague0")
    site.names |= {"colleague": colleague.pk, "key": first_account_key()}
    site.do("POST /accounts/share/study/{paper}/", {"person": "colleague0", "level": "viewer"})
    site.do("POST /api/shares/runs/{run}", {"person": "colleague0", "level": "editor"})
    site.read(["/", *under("/", "admin/ admin/evaluation/study/ datasets/ studies/ j/")])
    site.read(under("/accounts", "/ /people/ /audit/ /password/ /share/study/{paper}/ /welcome/{key}/"))
    site.read(under("/api/", "datasets runs studies shares/runs/{run} designs"))
    site.read(["/api/openapi.json"], PATIENCE_SECONDS)
    site.do("POST /accounts/people/{colleague}/", {"action": "reset"})
    site.do("POST /accounts/", {"name": "script"}, "make a token")
    site.names["token"] = site.user.tokens.latest("pk").pk
    site.do("POST /accounts/tokens/{token}/revoke/")

    newcomer = Visitor(inputs, sheet)
    colleague.refresh_from_db()
    newcomer.names["invitation"] = newcomer.send(f"GET {password_path(colleague)}").url
    newcomer.do("POST {invitation}", {"new_password1": PASSWORD, "new_password2": PASSWORD}, "set a password")
    newcomer.do("POST /accounts/sign-out/")
    newcomer.do("POST /accounts/sign-in/", {"username": "colleague0", "password": PASSWORD})
