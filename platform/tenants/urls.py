from allauth.account.decorators import secure_admin_login
from allauth.headless.account import views as logins
from allauth.headless.constants import Client
from allauth.headless.mfa import views as factors
from allauth.headless.socialaccount.views import RedirectToProviderView
from allauth.socialaccount.providers.openid_connect.views import callback
from django.urls import include, path
from django.views.generic import RedirectView

from tenants import admin
from tenants.views import account, keys, members, organisations, reference

project_patterns = [
    path("keys", keys.KeysView.as_view()),
    path("keys/<int:id>", keys.OneKeyView.as_view()),
]

_organisation_patterns = [
    path("projects", organisations.ProjectsView.as_view()),
    path("projects/<str:slug>", organisations.OneProjectView.as_view()),
    path("members", members.MembersView.as_view()),
    path("members/<int:id>", members.OneMemberView.as_view()),
    path("invitations", members.InvitationsView.as_view()),
    path("invitations/<int:id>", members.OneInvitationView.as_view()),
    path("audit", organisations.AuditView.as_view()),
]

# Only the parts of allauth's headless API that the app offers. The rest would, for one, let people take any address.
_allauth_views = {
    "auth/session": logins.SessionView,
    "auth/login": logins.LoginView,
    "auth/signup": logins.SignupView,
    "auth/reauthenticate": logins.ReauthenticateView,
    "auth/password/request": logins.RequestPasswordResetView,
    "auth/password/reset": logins.ResetPasswordView,
    "auth/2fa/authenticate": factors.AuthenticateView,
    "auth/provider/redirect": RedirectToProviderView,
    "account/password/change": logins.ChangePasswordView,
    "account/authenticators/totp": factors.ManageTOTPView,
    "account/authenticators/recovery-codes": factors.ManageRecoveryCodesView,
}

urlpatterns = [
    path("api/schema", reference.schema),
    path("api/docs", reference.reference),
    path("api/v1/me", account.MeView.as_view()),
    path("api/v1/setup", account.SetupView.as_view()),
    path("api/v1/invitation", account.WelcomeView.as_view()),
    path("api/v1/organisations", organisations.OrganisationsView.as_view()),
    path("api/v1/organisations/<str:org>", organisations.OneOrganisationView.as_view()),
    path("api/v1/organisations/<str:org>/", include(_organisation_patterns)),
    *(
        path(f"api/auth/browser/v1/{route}", view.as_api_view(client=Client.BROWSER))
        for route, view in _allauth_views.items()
    ),
    path("api/auth/<str:provider_id>/callback", callback, name="openid_connect_callback"),
    # The admin site's own form would skip throttling and the second step.
    path("admin/login/", secure_admin_login(admin.site.login)),
    path("admin/", admin.site.urls),
    path("admin", RedirectView.as_view(url="/admin/")),
]
