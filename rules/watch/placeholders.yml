kind: watch
id: placeholders
noise: true
explanation: A text that stands in for a credential that was not given. It is shown, and never fails the gate.
names:
  - '\b(api key|(access|auth) token|token provider|secret|password)$'
values:
  - '(?i)^"\W*(missing|no|not|dummy|placeholder|unused)\b'
examples:
  match: [apiKey, azureADTokenProvider, clientSecret]
  no_match: [maxTokens, idempotencyKey]
