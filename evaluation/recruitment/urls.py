from django.urls import path

from evaluation.recruitment.views import paying, posting, study

app_name = "recruitment"
urlpatterns = [
    path("studies/<int:pk>/recruiting/", study.overview, name="overview"),
    path("studies/<int:pk>/recruiting/new/<slug:recruiter>/", study.new, name="new"),
    path("studies/<int:pk>/recruiting/budget/", study.budget, name="budget"),
    path("studies/<int:pk>/recruiting/import/", study.import_results, name="import"),
    path("studies/<int:pk>/recruiting/ledger.csv", study.ledger_file, name="ledger"),
    path("postings/<int:pk>/", posting.detail, name="posting"),
    path("postings/<int:pk>/people/", posting.people, name="people"),
    path("postings/<int:pk>/steer/", posting.steer, name="steer"),
    path("postings/<int:pk>/decide/", paying.decide, name="decide"),
    path("postings/<int:pk>/bonus/", paying.bonus, name="bonus"),
]
