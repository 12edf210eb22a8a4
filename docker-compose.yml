x-lowdim: &lowdim
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy
  # Any other LOWDIM_* setting goes in a file named .env beside this one.
  env_file:
    - path: .env
      required: false

services:
  api:
    <<: *lowdim
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      LOWDIM_REDIS_URL: redis://redis:6379/0
      LOWDIM_API_KEYS: ${LOWDIM_API_KEYS:-}
      LOWDIM_CHECK_KEYS: ${LOWDIM_CHECK_KEYS:-}
      # Safe without keys only because the port above is published to this machine alone.
      LOWDIM_ALLOW_OPEN_ACCESS: "true"
      LOWDIM_ALLOWED_HOSTS: ${LOWDIM_ALLOWED_HOSTS:-api}
    networks: [default, store]

  worker:
    <<: *lowdim
    command: ["lowdim", "worker"]
    environment:
      LOWDIM_REDIS_URL: redis://redis:6379/0
      # Workers have no use for any keys in .env.
      LOWDIM_API_KEYS: ""
      LOWDIM_CHECK_KEYS: ""
    # The image's check is the API's; /readyz reports on the workers.
    healthcheck:
      disable: true
    networks: [store]

  redis:
    image: redis:7.4-alpine
    command: >-
      redis-server --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
      --auto-aof-rewrite-min-size 256mb --rdbcompression no
    restart: unless-stopped
    volumes:
      - store:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 5m
    networks: [store]

networks:
  # Other containers, such as an autograder, reach the API but never Redis.
  store:
    internal: true

volumes:
  store:
