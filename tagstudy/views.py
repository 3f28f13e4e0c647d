"""The pages that belong to neither app."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from tagstudy.accounts.access import any_account, public


@any_account
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "base.html")


@public
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({})
