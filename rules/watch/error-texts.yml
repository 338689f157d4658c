kind: watch
id: error-texts
noise: true
explanation: A sentence that an error class has by default, whatever the parameter is called. It never fails the gate.
names:
  - '\w (error|exception) (reason|detail|details|text|title|cause|arg \d+)$'
values:
  - '^["`].* '
examples:
  match: [AbortError.reason, TimeoutException.detail]
  no_match: [RetryError.maxRetries, errorReason]
