"""`wakeline up`: every role, with Postgres and Valkey, supervised on one machine."""
