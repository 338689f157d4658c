kind: watch
id: safety
explanation: >-
  TLS and signature checks, origins and CORS, strictness and validation, telemetry, and what is logged or stored. Off is
  a setting like any other here, so a change in either direction counts.
advice: Set the option in your own code, so that no upgrade decides it for you.
names:
  - '\b(reject unauthorized|check server identity|(in)?secure|unsafe|dangerous(ly)?|http only|same site|csrf|xsrf)\b'
  - '\b(sandbox(ed)?|tls|ssl|ciphers?|algorithms?|request cert|trust proxy|ignore (expiration|not before|https errors))$'
  - '\b(verify|validate|sanitize|escape|redact)\b|\b(verification|validation|(check|require|skip) (\w+ )?(signatures?|integrity|auth))$'
  - '\b(cors|allowed (\w+ )?(hosts|domains|headers|methods)|credentials|dns rebinding protection|dotfiles)$'
  - '\bstrict(ness)?\b|\ballow (\w+ )?(prototypes?|absolute urls|eval|html|system)\b|\b(proto|constructor) (poisoning|action)$'
  - '\b(telemetry|analytics|tracing)( (is )?(enabled|disabled))?$|\bsensitive data$|\bpii$'
  - '\b(store|persist|logging|(record|log|capture|include) (inputs?|outputs?|(request|response) body|bodies|prompts?|content|secrets))$'
unless:
  - '^max (\w+ )?(hosts|domains)$'
  - '\balloc unsafe\b'
  - '\b(on|data|vector|memory|session|state|cache|key|token|task|event|doc|document|context|root|query|file|graph|index|chat|message|kv|object|agent|app) store$'
  - '\b(error|message|text|prefix|char|character|key|timeout|id|name|path|result|schema name)$'
examples:
  match: [rejectUnauthorized, strictSSL, verifySignature, cors, withCredentials, strictJsonSchema,
    disableRequestLogging, validateStatus, skipValidation, telemetry.isEnabled, recordInputs, store, dangerouslyAllowBrowser, cookie.secure]
  no_match: [vectorStore, restrict, validationErrorPrefix, escapeChar, storeName]
