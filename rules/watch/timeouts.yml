kind: watch
id: timeouts
explanation: How long the package waits before it gives up on a request, a connection or a stored entry.
advice: Set the timeout where your own deadline depends on it.
names:
  - '\b(time ?outs?|deadline|ttl|max (\w+ )?(age|duration|wait|time))( in)?( ms| msecs?| millis| milliseconds| s| secs?| seconds| minutes)?$'
  - '\btimeouts? (\w+ ms|connect|request|response|read|socket|idle|total)$'
  - '\b(ping|heartbeat|keep alive) interval( ms)?$'
unless:
  - '\b(on|is|has|did|set|clear|error|err|code|status|reason) (\w+ )?time ?out$'
examples:
  match: [timeout, headersTimeout, DEFAULT_REQUEST_TIMEOUT_MSEC, timeout_ms, pingTimeout, timeout.totalMs, ttl,
    maxExecutionTime]
  no_match: [onTimeout, setTimeout, timeoutId, resetTimeoutOnProgress, timestamp, ErrorCode.RequestTimeout]
