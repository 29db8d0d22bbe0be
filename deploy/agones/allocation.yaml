# One request for a seat, not a stored object: kubectl create -f allocation.yaml -o json
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    # A running server first. The margin is for players who hold a token and are not counted yet.
    - matchLabels: {agones.dev/fleet: arena}
      gameServerState: Allocated
      counters:
        players: {minAvailable: 10}
    - matchLabels: {agones.dev/fleet: arena}
      gameServerState: Ready
