kind: watch
id: sampling
explanation: How the model picks its tokens. A change makes the same prompt give other answers.
advice: Set the sampling options that your prompts and tests were tuned with.
names:
  - '\b(temperature|top [pk]|min p|(frequency|presence|repetition|repeat) penalty|seed|reasoning effort)$'
examples:
  match: [temperature, topP, top_k, DEFAULT_TEMPERATURE, modelSettings.temperature, frequencyPenalty, reasoning.effort]
  no_match: [template, top, stopPropagation, seedData]
