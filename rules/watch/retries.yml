kind: watch
id: retries
explanation: How often a failed request is sent again, and how long the client waits in between.
advice: Set the number of retries where a repeated request costs money or has side effects.
names:
  - '\b(retries|retry|attempts|reconnects|backoff)$'
  - '\b(retry|retries|reconnect|reconnection|back ?off) (\w+ ){0,2}(count|limit|delay|interval|factor|multiplier|base|jitter|after|max|codes)( in)?( ms| millis| seconds)?$'
unless:
  - '\b(on|is|should|current|remaining|last)( \w+)? (retry|retries|attempts)$'
  - '\b(retries|attempts) remaining$'
examples:
  match: [maxRetries, max_retries, DEFAULT_MAX_RETRIES, retries, retry.maxAttempts, retryDelayMs, backoffFactor,
    initialReconnectionDelay, retry.limit]
  no_match: [onRetry, shouldRetry, isRetryable, retriesRemaining, entries, attempt]
