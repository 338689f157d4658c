kind: edit
id: keys-not-sent
means: not-sent
explanation: >-
  Keys that tell a request call how to behave. What they hold stays in the process.
names:
  - '(?i)(signal|handler|schema|callback|logger|tracer|telemetry)$'
  - '^(fetch|agent|dispatcher|timeout|maxRetries|retry|on[A-Z]\w*|__\w+|includeRawChunks)$'
examples:
  match: [abortSignal, failedResponseHandler, fetch, onError]
  no_match: [body, headers, url, stream]
