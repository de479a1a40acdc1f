"""Logins, the REST framework and its schema."""

from wakeline_server import environment
from wakeline_server.errors import SetupError
from wakeline_server.settings import base

INSTALLED_APPS = [
    *base.INSTALLED_APPS,
    "allauth",
    "allauth.account",
    "allauth.headless",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
MIDDLEWARE = [*base.MIDDLEWARE, "allauth.account.middleware.AccountMiddleware"]

AUTH_USER_MODEL = "tenants.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "/login"
SESSION_COOKIE_NAME = "wakeline_session"
PASSWORD_RESET_TIMEOUT = 2 * 3600

OPEN_SIGNUP = environment.flag("OPEN_SIGNUP")
ACCOUNT_ADAPTER = "tenants.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Wakeline] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
# Failures are what is throttled hard: a whole office may log in from one address.
ACCOUNT_RATE_LIMITS = {"login": "300/m/ip", "login_failed": "30/m/ip,5/5m/key"}
HEADLESS_ONLY = True
HEADLESS_CLIENTS = ("browser",)
HEADLESS_FRONTEND_URLS = {
    "account_reset_password_from_key": base.BASE_URL + "/reset-password?key={key}",
    "socialaccount_login_error": "/login",
}
MFA_TOTP_ISSUER = "Wakeline"
MFA_TOTP_TOLERANCE = 1  # a code typed just as it changes still counts
MFA_ALLOW_UNVERIFIED_EMAIL = True  # people who came by a link, or on a server with no mail

SOCIALACCOUNT_ADAPTER = "tenants.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SSO_NAME = None
if environment.setting("OIDC_URL"):
    SSO_NAME = environment.setting("OIDC_NAME", "single sign-on")
    _provider = {
        "provider_id": "sso",
        "name": SSO_NAME,
        "client_id": environment.setting("OIDC_CLIENT_ID"),
        "secret": environment.setting("OIDC_CLIENT_SECRET"),
        "settings": {
            "server_url": environment.setting("OIDC_URL").rstrip("/"),
            "oauth_pkce_enabled": True,
            "verified_email": environment.flag("OIDC_TRUST_EMAIL"),
        },
    }
    if not _provider["client_id"]:
        raise SetupError("WAKELINE_OIDC_URL is set, so WAKELINE_OIDC_CLIENT_ID must be set too.")
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}

REST_FRAMEWORK = {
    "DEFAULT_RENDERER_CLASSES": ["tenants.rest.Renderer"],
    "DEFAULT_PARSER_CLASSES": ["tenants.rest.Parser"],
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "tenants.rest.KeyAuthentication",
        "tenants.rest.LoginAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": [],  # the views of tenants.api decide
    "DEFAULT_SCHEMA_CLASS": "tenants.schema.AutoSchema",
    "EXCEPTION_HANDLER": "tenants.api.handle_error",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,  # exports use ?format= themselves
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Wakeline",
    "DESCRIPTION": "Times are ISO 8601 and money is a decimal string. Ranges include `from` and exclude `to`.",
    "VERSION": "1",
    "TAGS": [{"name": name} for name in ("traces", "stats", "threads", "users", "export")],  # the rest follow
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # keeps choices inline, so that two apps' enums never clash by name
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "defaultModelsExpandDepth": 0},
}
