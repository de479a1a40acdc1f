# `docker compose up`, then open the one-time link in the log of `migrate`. Settings go in a file called .env.
name: wakeline

x-wakeline: &wakeline
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    # Only these containers can reach Postgres, through its socket, so there is no password to choose or leak.
    WAKELINE_DATABASE_URL: postgresql://postgres@/wakeline?host=/var/run/postgresql
    WAKELINE_REDIS_URL: redis://redis:6379/0
    WAKELINE_BASE_URL: ${WAKELINE_BASE_URL:-http://localhost:${PORT:-8000}}
    WAKELINE_ALLOWED_HOSTS: web ${WAKELINE_ALLOWED_HOSTS:-}
  volumes:
    - postgres-socket:/var/run/postgresql
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-role-check: &role-check
  interval: 30s
  timeout: 20s
  start_period: 30s

services:
  migrate:
    <<: *wakeline
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *wakeline
    command: [web, --host, 0.0.0.0]
    ports:
      - ${HOST_ADDRESS:-127.0.0.1}:${PORT:-8000}:8000
    healthcheck:
      <<: *role-check
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/api/health')"]

  worker:
    <<: *wakeline
    command: [worker]
    healthcheck:
      <<: *role-check
      test: [CMD, wakeline, doctor, workers]

  scheduler:
    <<: *wakeline
    command: [scheduler]
    healthcheck:
      <<: *role-check
      test: [CMD, wakeline, doctor, scheduler]

  postgres:
    image: postgres:18
    restart: unless-stopped
    network_mode: none
    shm_size: 256mb
    stop_grace_period: 1m
    command: >-
      postgres -c shared_buffers=256MB -c max_wal_size=2GB -c wal_compression=lz4
      -c autovacuum_naptime=5s -c autovacuum_vacuum_cost_limit=2000
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_DB: wakeline
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - postgres:/var/lib/postgresql
      - postgres-socket:/var/run/postgresql
    healthcheck:
      # While the image sets the database up, a temporary server answers on the socket but not on loopback.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60

  redis:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
  postgres-socket:
