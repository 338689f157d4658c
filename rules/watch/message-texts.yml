kind: watch
id: message-texts
noise: true
explanation: >-
  The wording of errors, warnings and descriptions. It never fails the gate.
  One lower-case word, such as "throw", is a setting and no text.
names:
  - '\b(message|msg|description|hint|warning|(error|help|status|warning) text)$'
unless:
  - '\b(system|user|assistant|developer|per|max) (message|msg)$'
values:
  - '^(?!true$|false$|-?\d|"[a-z][\w-]*"$)'
examples:
  match: [message, errorMessage, DEFAULT_ERROR_MESSAGE, error_msg, description, statusText]
  no_match: [lastMessages, systemMessage, maxMessageSize, maxTokensPerMessage]
