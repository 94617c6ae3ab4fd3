# The app, a worker and PostgreSQL. See docs/deployment.md.
name: taskmine

x-taskmine: &taskmine
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["files:/data"]
  environment:
    TASKMINE_DATABASE_URL: postgresql://taskmine@database/taskmine
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: &password "${POSTGRES_PASSWORD:?choose one with: echo POSTGRES_PASSWORD=$$(openssl rand -hex 24) > .env}"
    TASKMINE_PUBLIC_URL: ${TASKMINE_PUBLIC_URL:-}
    TASKMINE_OWNER_TOKEN: ${TASKMINE_OWNER_TOKEN:-}
    TASKMINE_JOB_SECONDS: ${TASKMINE_JOB_SECONDS:-}
    TASKMINE_JOB_MEGABYTES: ${TASKMINE_JOB_MEGABYTES:-}

services:
  app:
    <<: *taskmine
    command: [taskmine, serve, --host, 0.0.0.0, --port, "8000", --no-browser, --no-worker]
    ports: ["127.0.0.1:8000:8000"]  # Others reach it through a proxy that adds TLS.
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *taskmine
    command: [taskmine, worker, --heartbeat, /tmp/heartbeat]
    depends_on:
      app: {condition: service_healthy}  # One at a time, or both would set up the new volume at once.
    healthcheck:
      test: [CMD-SHELL, "find /tmp/heartbeat -mmin -1 | grep -q ."]
      interval: 10s
      start_period: 60s

  database:
    image: postgres:17
    restart: unless-stopped
    volumes: ["database:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: taskmine
      POSTGRES_PASSWORD: *password
    healthcheck:
      # Over TCP, which is closed while the image first sets the database up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, taskmine]
      interval: 5s
      start_period: 30s

volumes:
  files:
  database:
