from wakeline_server.settings.base import *  # noqa: F403

# isort: split
from wakeline_server.settings.accounts import *  # noqa: F403
