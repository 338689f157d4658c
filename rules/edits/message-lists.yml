kind: edit
id: message-lists
means: messages
explanation: >-
  Keys that hold the conversation.
names:
  - '(?i)(messages|history|^conversation|^contents)$'
examples:
  match: [messages, responseMessages, chat_history]
  no_match: [message, content]
