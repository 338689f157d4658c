kind: default
id: log-calls
means: log
explanation: >-
  Calls that write to a log. A text that stands in for an option there is no default of that option.
names:
  - '(?i)\b_?(console|log|\w*logger)\??\.(debug|info|warn|error|trace|log|verbose)$'
  - '^debug(Log)?$'
examples:
  match: [console.warn, this.logger.info, debug]
  no_match: [logger.child, createLogger, catalog.info]
