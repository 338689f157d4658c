kind: watch
id: limits
explanation: Token and size limits. Past one, output is cut short, input is refused or history is dropped.
advice: Set the limit where your inputs or outputs come near it.
names:
  - '\bmax(imum)? (\w+ ){0,3}(tokens?|size|length|bytes|chars|characters|depth|messages|buffer|payload|redirects|keys|files|fields|results)( to sample| per \w+| in bytes)?$'
  - '\b(tokens?|size|length|bytes?|body|depth|messages?|parameter|array|context|memory) (limit|threshold|budget)$'
  - '\b(budget tokens|thinking budget|context (window|length)( size)?|last messages|chunk size|num (ctx|predict))$'
  - '^(default )?(limit|depth)$'
values:
  - '^(?!"[A-Za-z_]+"$)'
examples:
  match: [maxTokens, max_output_tokens, maxBodyLength, tokenLimit, contextTokenThreshold, lastMessages, depth, limit,
    MAX_PAYLOAD_SIZE, thinking.budgetTokens]
  no_match: [inputTokens, accessToken, length, size, delimiter, usage.totalTokens]
