kind: watch
id: origins
topic: safety
explanation: The origins that a server accepts, or that a client names. A plain word, such as "value", is no origin.
advice: Set the option in your own code, so that no upgrade decides it for you.
names:
  - '\borigins?$'
unless:
  - '\b(transform|event|texture|rotation|scale|span|trace) origin$'
  - '^max (\w+ )?origins$'
values:
  - '^(?!"\w+"$)'
examples:
  match: [origin, allowedOrigins]
  no_match: [transformOrigin, originalUrl, maxOrigins]
