apiVersion: example.com/v1
kind: Backup
metadata:
  name: orders
  labels:
    tier: production
spec:
  database: orders
  interval: 6h
  destination:
    type: Bucket
    bucket: orders-backups
  retention:
    minCopies: 3
