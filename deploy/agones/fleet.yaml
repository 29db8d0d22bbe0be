# Needs the secret that docs/operations/deploying.md makes, and an image that your cluster can pull.
apiVersion: agones.dev/v1
kind: Fleet
metadata: {name: arena}
spec:
  replicas: 2
  scheduling: Packed
  strategy: {type: RollingUpdate}
  # An update cannot delete a server that has players, so Agones gives it this label. allocation.yaml then passes it
  # over, and it shuts down once it has been empty for agones.idle_timeout.
  allocationOverflow:
    labels: {takes-players: "false"}
  template:
    metadata:
      labels: {takes-players: "true"}
    spec:
      # A node's drain sends SIGTERM, and players then have TROUPE_SERVER_DRAIN to finish.
      eviction: {safe: Always}
      ports:
        - {name: game, portPolicy: Dynamic, containerPort: 7777, protocol: UDP}
        # For browsers: WebSocket and WebTransport, on one number.
        - {name: web, portPolicy: Dynamic, containerPort: 7778, protocol: TCPUDP}
      # Heartbeats begin with the first tick, so the delay must cover loading the game.
      health: {initialDelaySeconds: 15, periodSeconds: 5, failureThreshold: 3}
      counters:
        players: {count: 0, capacity: 200}
      template:
        metadata:
          annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7780"}
        spec:
          terminationGracePeriodSeconds: 90
          # A Service whose name begins with "troupe" would otherwise set TROUPE_* variables.
          enableServiceLinks: false
          securityContext: {fsGroup: 10001}
          containers:
            - name: trouped
              image: troupe:0.2.0
              env:
                - {name: TROUPE_SERVER_MAX_CLIENTS, value: "200"}
                - {name: TROUPE_SERVER_DRAIN, value: "60"}
                - {name: TROUPE_WEB_LISTEN, value: "0.0.0.0:7778"}
                - {name: TROUPE_NET_KEY_FILE, value: /secrets/key}
                - {name: TROUPE_ADMIN_TOKEN_FILE, value: /secrets/admin.token}
              resources:
                requests: {cpu: "1", memory: 256Mi}
                limits: {memory: 512Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: secrets, mountPath: /secrets, readOnly: true}
          volumes:
            - {name: data, emptyDir: {}}
            - {name: secrets, secret: {secretName: troupe, defaultMode: 0440}}
