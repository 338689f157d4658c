kind: edit
id: request-carriers
means: carrier
explanation: >-
  Calls whose result holds what they were given. A value that passes through one may still reach a request.
names:
  - '(^|\.)(stringify|assign|fromEntries|entries|from|all|resolve|freeze|concat|replace|toString)$'
  - '^(structuredClone|String|encodeURIComponent|Headers|URL|URLSearchParams|Set|Map)$'
  - '(^|\.)[_#]?(combine|merge|build|normalize)\w*Headers$'
  - '(^|\.)[_#]?(merge|deepMerge|extend|omit|omitBy|pickBy|compact\w*|\w+Undefined\w*|withUserAgentSuffix)$'
examples:
  match: [.stringify, .assign, Headers, combineHeaders, removeUndefinedEntries]
  no_match: [loadApiKey, .parse]
