# The arena with Prometheus and Grafana: docker compose -f deploy/container/compose.yaml up
# Only the game's ports are open to other machines. They need PUBLIC_ADDRESS=IP:7777.
name: troupe

services:
  trouped:
    build: {context: ../.., dockerfile: deploy/container/Dockerfile}
    environment:
      TROUPE_PUBLIC_ADDRESS: ${PUBLIC_ADDRESS:-127.0.0.1:7777}
      TROUPE_WEB_LISTEN: 0.0.0.0:7778
    ports: ["7777:7777/udp", "7778:7778/tcp", "7778:7778/udp", "127.0.0.1:7780:7780"]
    volumes: ["data:/data"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 90s

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["../prometheus:/etc/prometheus:ro", "metrics:/prometheus"]

  grafana:
    image: grafana/grafana:11.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/troupe/dashboard.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/dashboard.json:/etc/troupe/dashboard.json:ro
      - ../grafana/datasource.yaml:/etc/grafana/provisioning/datasources/troupe.yaml:ro

volumes:
  data:
  metrics:
