# n8n, Flightlog and Postgres together. docs/deploy.md has the steps.
services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    # An error's details can quote a run, and erasure does not reach the server's log.
    command: postgres -c log_error_verbosity=terse -c log_min_error_statement=panic
    environment:
      POSTGRES_USER: flightlog
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password in .env, as docs/deploy.md shows}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: pg_isready --host=127.0.0.1 --username=flightlog
      interval: 2s
      retries: 30

  flightlog:
    build: .
    restart: unless-stopped
    stop_grace_period: 40s
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      FLIGHTLOG_DATABASE_URL: postgresql://flightlog@postgres/flightlog
      PGPASSWORD: ${POSTGRES_PASSWORD:?}
      FLIGHTLOG_URL: ${FLIGHTLOG_URL:-http://127.0.0.1:8480}
      FLIGHTLOG_WORKFLOW_URL: http://flightlog:8480
      FLIGHTLOG_TIMEZONE: ${TIMEZONE:-UTC}
    ports:
      - 127.0.0.1:8480:8480
    volumes:
      - flightlog:/data

  n8n:
    image: n8nio/n8n:2.41.1
    restart: unless-stopped
    environment:
      GENERIC_TIMEZONE: ${TIMEZONE:-UTC}
      N8N_DIAGNOSTICS_ENABLED: "false"
    ports:
      - 127.0.0.1:5678:5678
    volumes:
      - n8n:/home/node/.n8n

volumes:
  postgres:
  flightlog:
  n8n:
