kind: default
id: state-fields
means: state
explanation: >-
  Fields that a package or the runtime keeps on an object that the caller gives. They are no settings, so their
  fallbacks are no defaults.
names:
  - '(^|\.)(signal|abortSignal)\.(reason|aborted)$'
  - '(^|\.)(last|prev|previous)[A-Z]\w*(Time|Timestamp|At)$'
examples:
  match: [signal.reason, lastRequestTime]
  no_match: [signal, lastMessages]
