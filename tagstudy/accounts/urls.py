from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from tagstudy.accounts import views
from tagstudy.accounts.access import any_account
from tagstudy.accounts.people import first_account_path

sign_in = auth.LoginView.as_view(
    template_name="accounts/sign_in.html", extra_context={"has_no_account": lambda: bool(first_account_path())}
)
set_password = auth.PasswordResetConfirmView.as_view(
    template_name="accounts/password.html",
    success_url=reverse_lazy("home"),
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
)
change_password = auth.PasswordChangeView.as_view(
    template_name="accounts/password.html", success_url=reverse_lazy("accounts:account")
)

app_name = "accounts"
urlpatterns = [
    path("", views.account, name="account"),
    path("sign-in/", sign_in, name="sign_in"),
    path("sign-out/", any_account(auth.LogoutView.as_view()), name="sign_out"),
    path("welcome/<str:key>/", views.welcome, name="welcome"),
    path("password/", any_account(change_password), name="change_password"),
    path("password/<uidb64>/<token>/", set_password, name="set_password"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("people/", views.people_list, name="people"),
    path("people/<int:user_id>/", views.change_person, name="change_person"),
    path("audit/", views.audit_log, name="audit"),
    path("share/<str:kind>/<int:pk>/", views.share, name="share"),
]
