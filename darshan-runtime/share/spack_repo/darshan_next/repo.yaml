repo:
  namespace: darshan_next
  api: v2.0
