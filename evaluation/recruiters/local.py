"""Judges who have an account on this site."""

from evaluation.recruiters.base import Recruiter


class LocalRecruiter(Recruiter):
    name = "local"
    title = "Local accounts"
    needs_account = True
