"""Who may open what. A view is for researchers unless it is marked otherwise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from tagstudy.accounts.models import Owned, User

View = TypeVar("View", bound=Callable[..., Any])
Thing = TypeVar("Thing", bound=Owned)

public = login_not_required


def any_account(view: View) -> View:
    view.roles = User.Role.values  # type: ignore[attr-defined]
    return view


def admins_only(view: View) -> View:
    view.roles = [User.Role.ADMIN]  # type: ignore[attr-defined]
    return view


class ResearchersOnlyMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        if not getattr(view_func, "login_required", True):
            return None
        if not request.user.is_authenticated:
            return self.handle_no_permission(request, view_func)
        if request.user.role not in getattr(view_func, "roles", (User.Role.RESEARCHER, User.Role.ADMIN)):
            raise PermissionDenied
        return None


def user_of(request: HttpRequest) -> User:
    """The signed-in user, on a view that is not public."""
    return cast(User, request.user)


def viewable(request: HttpRequest, source: type[Thing] | QuerySet[Thing], pk: int) -> Thing:
    """What the user may not see does not exist for them: 404, not 403."""
    rows: Any = source if isinstance(source, QuerySet) else source._default_manager
    return get_object_or_404(rows.visible_to(request.user), pk=pk)


def editable(request: HttpRequest, source: type[Thing] | QuerySet[Thing], pk: int) -> Thing:
    thing = viewable(request, source, pk)
    if not thing.can_edit(request.user):
        raise PermissionDenied("This was shared with you to view. Ask its owner to make you an editor.")
    return thing
