kind: default
id: paces
means: pace
explanation: >-
  Options that say how often a connection is probed. A new one comes with a new probe, which callers do not wait for.
names:
  - '(?i)(^|\.)(ping|heartbeat|keep_?alive|health_?check)_?interval(_?ms)?$'
examples:
  match: [pingInterval, socket.heartbeatIntervalMs]
  no_match: [pollInterval, retryInterval]
