"""Django's Postgres backend with two changes, and the state of the schema."""
