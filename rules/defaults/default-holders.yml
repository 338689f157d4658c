kind: default
id: default-holders
means: holds-defaults
explanation: >-
  Constants and functions that hold defaults, even where no way from an option to them is found.
names:
  - '(?i)default'
examples:
  match: [DEFAULT_OPTIONS, getDefaultModel]
  no_match: [options]
