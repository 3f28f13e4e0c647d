"""Access questions for partials that other apps include with only the run at hand."""

from django import template

from tagstudy.accounts.models import Owned

register = template.Library()
register.filter("editable_by", Owned.can_edit)
register.filter("shareable_by", Owned.can_share)
