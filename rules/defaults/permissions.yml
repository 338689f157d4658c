kind: default
id: permissions
means: permission
explanation: >-
  Options that let a caller forbid something. When one is new and its default is `true`, the old release most likely
  allowed that too.
names:
  - '(^|\.)(allow|permit)([A-Z_]|$)'
examples:
  match: [allowAbsoluteUrls, parser.allow_comments]
  no_match: [allowedHosts, disallowEmpty]
