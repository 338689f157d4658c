kind: default
id: settings-objects
means: settings
explanation: >-
  Exported objects whose constant fields are all defaults, watched or not.
names:
  - '(?i)default|config|setting|options|preferences|^globals$'
examples:
  match: [defaults, globalConfig, parserOptions]
  no_match: [Colors]
