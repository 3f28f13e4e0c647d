"""People, what they own and share, and the record of what they did."""

from __future__ import annotations

from typing import Any, ClassVar, Self, TypeVar

from django.conf import settings
from django.contrib.auth import models as auth
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.urls import reverse

from tagstudy.common.words import caseless

Thing = TypeVar("Thing", bound="Owned")


class UserManager(auth.UserManager["User"]):
    def create_superuser(self, *args: Any, **fields: Any) -> User:
        return super().create_superuser(*args, **{**fields, "role": User.Role.ADMIN})


class User(auth.AbstractUser):
    class Role(models.TextChoices):
        RESEARCHER = "researcher"
        JUDGE = "judge"
        ADMIN = "admin"

    role = models.CharField(max_length=10, choices=Role, default=Role.RESEARCHER)
    # Not unique, since a home may hold older pairs. SQLite by itself ignores the case of ASCII letters only.
    caseless_name = models.TextField(db_index=True, editable=False, default="")

    objects: ClassVar[UserManager] = UserManager()

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.is_staff = self.is_superuser = self.is_admin
        self.caseless_name = caseless(self.username)
        super().save(*args, **kwargs)

    def clean(self) -> None:
        super().clean()
        alike = User.objects.filter(caseless_name=caseless(self.username))
        names = dict(alike.values_list("pk", "username"))
        if names and self.username not in names.values() and self.pk not in names:
            taken = min(names.values())
            raise ValidationError(
                {"username": f"{taken} has an account, and the names differ only in letter case. Choose another."}
            )

    @property
    def is_admin(self) -> bool:
        return self.role == self.Role.ADMIN

    @property
    def is_researcher(self) -> bool:
        """Admins do research too."""
        return self.role != self.Role.JUDGE


class OwnedQuerySet(models.QuerySet[Thing]):
    def visible_to(self, user: Any) -> Self:
        return self._granted(user, ("viewers", "editors"))

    def editable_by(self, user: Any) -> Self:
        return self._granted(user, ("editors",))

    def _granted(self, user: Any, shares: tuple[str, ...]) -> Self:
        if not (user.is_authenticated and user.is_researcher):
            return self.none()
        if user.is_admin:
            return self.all()
        allowed = Q()
        parent = self.model.inherits_access_from
        for prefix in ("", f"{parent}__") if parent else ("",):
            allowed |= Q(**{f"{prefix}owner": user})
            for share in shares:
                # A subquery, not a join, so that no row comes twice.
                allowed |= Q(pk__in=self.model._base_manager.filter(**{prefix + share: user}).values("pk"))
        return self.filter(allowed)


class Owned(models.Model):
    """A dataset, run or study. With no owner it belongs to the admins."""

    inherits_access_from: ClassVar[str] = ""

    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    viewers = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="viewed_%(class)s_set")
    editors = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="edited_%(class)s_set")

    objects = OwnedQuerySet.as_manager()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def share_url(self) -> str:
        return reverse("accounts:share", args=[self._meta.model_name, self.pk])

    def can_view(self, user: Any) -> bool:
        return OwnedQuerySet(type(self)).visible_to(user).filter(pk=self.pk).exists()

    def can_edit(self, user: Any) -> bool:
        return OwnedQuerySet(type(self)).editable_by(user).filter(pk=self.pk).exists()

    def can_share(self, user: Any) -> bool:
        return user.is_admin or self.owner_id == user.pk


class ApiToken(models.Model):
    """Only a digest is stored: the token itself is shown once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class AuditEntry(models.Model):
    """Names are copied in, so that an entry outlives what it speaks of."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=150, blank=True)
    action = models.CharField(max_length=50)
    target_kind = models.CharField(max_length=50)
    target_id = models.BigIntegerField()
    target_name = models.CharField(max_length=200)
    details = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["target_kind", "target_id"])]

    def __str__(self) -> str:
        return f"{self.action} {self.target_name}"

    @property
    def summary(self) -> str:
        return "; ".join(f"{name}: {value}" for name, value in self.details.items())
