# One request for a server with free seats, not a stored object: kubectl create -f allocation.yaml -o json
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    # A running server first. The margin is for tokens that another issuer has just given out.
    - matchLabels: {agones.dev/fleet: arena, takes-players: "true"}
      gameServerState: Allocated
      counters:
        players: {minAvailable: 10}
    - matchLabels: {agones.dev/fleet: arena, takes-players: "true"}
      gameServerState: Ready
