"""Everything but accounts. docs/operate.md lists the variables read here."""

from pathlib import Path
from typing import Any

from django.utils.functional import lazy

import frontend
from wakeline_server import environment, logs
from wakeline_server.settings import addresses
from wakeline_server.settings.secret import stored_secret

DATA_DIR = environment.data_dir()
DEBUG = environment.flag("DEBUG")

_base = addresses.base_url(environment.setting("BASE_URL") or environment.setting("OWN_URL", "http://127.0.0.1:8000"))
BASE_URL = _base.geturl()
_host = _base.netloc.removesuffix(f":{_base.port}")
ALLOWED_HOSTS = [
    _host,
    "localhost",
    "127.0.0.1",
    "[::1]",
    *environment.listed("OWN_HOSTS"),
    *environment.listed("ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _base.scheme == "https"
SECURE_SSL_HOST = _base.netloc
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _base.scheme == "https" else 0
# These two ask for HSTS on subdomains and in browsers' preload lists, which only the domain's owner can decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "wakeline_server",
    "tenants",
    "traces",
    "insights",
    "insights.findings",
    "alerts",
    "ingest",
    "operations",
    "operations.metrics",
    "frontend",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
ROOT_URLCONF = "wakeline_server.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Files are served from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ROOT = Path(frontend.__file__).with_name("dist")
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/assets/"

DATABASE_URL = environment.setting("DATABASE_URL")
DATABASES = (
    {"default": addresses.database(DATABASE_URL, environment.count("DATABASE_POOL_SIZE", 16))} if DATABASE_URL else {}
)
SECRET_KEY = environment.setting("SECRET_KEY") or lazy(stored_secret, str)(DATABASE_URL)

# With no URL set, nothing listens at this socket: a guess such as localhost could reach somebody else's Redis.
REDIS_URL = addresses.redis_url(environment.setting("REDIS_URL", f"unix://{DATA_DIR}/sockets/redis"))
REDIS_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": [REDIS_URL],
        "KEY_PREFIX": "wakeline",
        "OPTIONS": REDIS_TIMEOUTS,
    }
}
# With publish and subscribe, Redis holds no group lists to lose: each process subscribes again when it reconnects.
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": REDIS_URL, **REDIS_TIMEOUTS}], "prefix": "wakeline"},
    }
}

MAIL_ENABLED = bool(environment.setting("EMAIL_URL"))
DEFAULT_FROM_EMAIL = SERVER_EMAIL = environment.setting(
    "EMAIL_FROM", f"Wakeline <wakeline@{_host if _host[-1].isalpha() else 'localhost'}>"
)
MAILERS: dict[str, dict[str, Any]] = {
    "default": {"OPTIONS": {**addresses.mail(environment.setting("EMAIL_URL")), "timeout": 10}}
    if MAIL_ENABLED
    # Not the console backend: it would put password reset links in the log.
    else {"BACKEND": "django.core.mail.backends.dummy.EmailBackend"}
}

METRICS_TOKEN = environment.setting("METRICS_TOKEN")
WEBHOOK_ALLOWED_NETWORKS = addresses.networks("WEBHOOK_ALLOWED_NETWORKS")

LOGGING = logs.configuration()
