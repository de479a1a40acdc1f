"""The web process: health, ingest, Django and the sockets."""

import os
import warnings

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "wakeline_server.settings")
# WhiteNoise hands Django plain files. They are small, so reading one whole is fine.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
django.setup(set_prefix=False)

# These import models, so Django has to be set up first.
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402

from ingest.asgi import with_ingest  # noqa: E402
from wakeline_server.gate import with_health, with_public_scheme  # noqa: E402
from wakeline_server.handler import Handler  # noqa: E402
from wakeline_server.urls import socket_patterns  # noqa: E402

application = ProtocolTypeRouter(
    {"http": with_health(with_public_scheme(with_ingest(Handler()))), "websocket": URLRouter(socket_patterns)}
)
