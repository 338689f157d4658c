kind: edit
id: option-objects
means: options
explanation: >-
  Parameters, fields and calls that give what the caller configured.
names:
  - '(?i)(options|opts|config|configuration|settings)\d*$'
  - '^(fields|init|cfg|conf)$'
examples:
  match: [options, providerOptions, parseProviderOptions, config, fields]
  no_match: [chunk, option, response]
