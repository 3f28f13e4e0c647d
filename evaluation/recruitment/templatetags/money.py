from django import template

from evaluation.recruiters.money import written

register = template.Library()
register.filter("money", written)
