# A cluster on one machine. Run scripts/make-env first; docs/cluster.md has the rest.
x-webcrawl: &webcrawl
  build: .
  init: true
  restart: unless-stopped
  environment:
    WEBCRAWL_DATABASE_URL: postgres://webcrawl:${POSTGRES_PASSWORD:?Run scripts/make-env to make the passwords.}@postgres:5432/webcrawl
    WEBCRAWL_BROKER_URL: redis://:${REDIS_PASSWORD:?Run scripts/make-env to make the passwords.}@redis:6379/0
    WEBCRAWL_SECRET_KEY_FALLBACKS: ${WEBCRAWL_SECRET_KEY_FALLBACKS:-}
    WEBCRAWL_SECRET_KEY: ${WEBCRAWL_SECRET_KEY:?Run scripts/make-env to make the passwords.}
    WEBCRAWL_ALLOW_NETWORKS: ${WEBCRAWL_ALLOW_NETWORKS:-}
    WEBCRAWL_PUBLIC_URL: ${WEBCRAWL_PUBLIC_URL:-}
    WEBCRAWL_TRUSTED_PROXIES: ${WEBCRAWL_TRUSTED_PROXIES:-}
    WEBCRAWL_QUEUE_URL: ${WEBCRAWL_QUEUE_URL:-}
    WEBCRAWL_LOG_FORMAT: ${WEBCRAWL_LOG_FORMAT:-}
    WEBCRAWL_LOG_LEVEL: ${WEBCRAWL_LOG_LEVEL:-}
    WEBCRAWL_API_RATE_LIMIT: ${WEBCRAWL_API_RATE_LIMIT:-}
    WEBCRAWL_API_FETCH_RATE_LIMIT: ${WEBCRAWL_API_FETCH_RATE_LIMIT:-}
    WEBCRAWL_BROWSER_PAGES: ${WEBCRAWL_BROWSER_PAGES:-}
    WEBCRAWL_BROWSER_SANDBOX: ${WEBCRAWL_BROWSER_SANDBOX:-}
    WEBCRAWL_OIDC_ISSUER: ${WEBCRAWL_OIDC_ISSUER:-}
    WEBCRAWL_OIDC_CLIENT_ID: ${WEBCRAWL_OIDC_CLIENT_ID:-}
    WEBCRAWL_OIDC_CLIENT_SECRET: ${WEBCRAWL_OIDC_CLIENT_SECRET:-}
    WEBCRAWL_OIDC_ROLES: ${WEBCRAWL_OIDC_ROLES:-}
    WEBCRAWL_OIDC_SCOPES: ${WEBCRAWL_OIDC_SCOPES:-}
    WEBCRAWL_OIDC_GROUPS_CLAIM: ${WEBCRAWL_OIDC_GROUPS_CLAIM:-}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, webcrawl, health]
    interval: 15s
    start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: webcrawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Run scripts/make-env to make the passwords.}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, webcrawl]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    # The broker needs no disk, but the lists of queue sources do.
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?Run scripts/make-env to make the passwords.}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Run scripts/make-env to make the passwords.}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *webcrawl
    command: [webcrawl, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}

  web:
    <<: *webcrawl
    command: [webcrawl, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["${WEBCRAWL_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 15s
      start_period: 30s

  scheduler:
    <<: *webcrawl
    command: [webcrawl, scheduler]

  # One process each: docker compose up -d --scale worker=4
  worker:
    <<: *webcrawl
    command: [webcrawl, worker, --processes, "1"]
    stop_grace_period: 30s

volumes:
  postgres:
  redis:
