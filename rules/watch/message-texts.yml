kind: watch
id: message-texts
noise: true
explanation: The wording of errors, warnings and descriptions. It is shown, and never fails the gate.
names:
  - '\b(message|msg|description|hint|warning|(error|help|status|warning) text)$'
unless:
  - '\b(system|user|assistant|developer|per|max) (message|msg)$'
values:
  - '^(?!true$|false$|-?\d)'
examples:
  match: [message, errorMessage, DEFAULT_ERROR_MESSAGE, error_msg, description, statusText]
  no_match: [lastMessages, systemMessage, maxMessageSize, maxTokensPerMessage]
