from wakeline_server.settings.base import *  # noqa: F403

# isort: split
from wakeline_server.settings.accounts import *  # noqa: F403

if "ACCOUNT_APPS" in globals():
    INSTALLED_APPS = list(dict.fromkeys(INSTALLED_APPS + ACCOUNT_APPS))  # noqa: F405
    MIDDLEWARE = list(dict.fromkeys(MIDDLEWARE + ACCOUNT_MIDDLEWARE))  # noqa: F405
