# Keeps two servers ready and empty.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata: {name: arena}
spec:
  fleetName: arena
  policy:
    type: Buffer
    buffer: {bufferSize: 2, minReplicas: 2, maxReplicas: 20}
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 30}
