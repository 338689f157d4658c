kind: edit
id: stop-reasons
means: exit
explanation: >-
  What code that drives a model tests in order to decide whether to go on.
names:
  - '(?i)(finish|stop|done)_?reason'
  - '(?i)(tool_?calls|tool_?uses|tool_?results|tool_?outputs|function_?calls)\.length$'
  - '(?i)^(step|turn|iteration)s?(_?(count|number)|\.length)$'
examples:
  match: [finishReason, stop_reason, toolCalls.length, stepCount]
  no_match: [reason, toolCalls, steps]
