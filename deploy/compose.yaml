# A site's cameras and its console. See docs/live.md.
name: retrace

x-retrace: &retrace
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  user: ${RETRACE_USER:-1000:1000}
  volumes:
    - type: bind
      source: ${RETRACE_SITE:?set RETRACE_SITE to the full path of a site}
      target: /site
    - cache:/cache
  tmpfs: [/tmp]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 1m
  logging:
    driver: local # it rotates

services:
  cameras:
    <<: *retrace
    command: run --site /site
    env_file:
      - path: ${RETRACE_SITE}/cameras.env # NAME='VALUE' lines, for the variables in cameras' URLs
        required: false
    healthcheck:
      test: [CMD, retrace, status, --site, /site, --check]
      interval: 1m
      start_period: 2m

  console:
    <<: *retrace
    command: serve --site /site --host 0.0.0.0 --port 8750 --url ${RETRACE_URL:-http://localhost:8750}
    ports: ["127.0.0.1:8750:8750"]

volumes:
  cache:
