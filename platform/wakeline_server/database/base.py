import select
from typing import Any

import psycopg
from django.db.backends.postgresql import base

BYPASSES_ROW_SECURITY = "SELECT FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)"


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Skips pooled connections that the server has closed.

        The pool's own check costs every request a round trip, and sleeps for longer after each dead connection.
        """
        while True:
            connection = super().get_new_connection(conn_params)
            # Nothing arrives on an idle connection but its end.
            poller = select.poll()
            poller.register(connection, select.POLLIN)
            if not self.pool or not poller.poll(0):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def _configure_role(self, connection: psycopg.Connection) -> bool:
        """A superuser, such as the Postgres image's default user, steps down to a role that row security binds."""
        if not connection.execute(BYPASSES_ROW_SECURITY).rowcount:
            return False
        connection.execute("SET ROLE pg_database_owner")
        return True
