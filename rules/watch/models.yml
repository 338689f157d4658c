kind: watch
id: models
explanation: The model that answers when the caller names none. Another model changes quality, latency and price at once.
advice: Name the model in your own code.
names:
  - '\bmodel( id| name)?$'
unless:
  - '\b(is|has|on|wrap|create|resolve|as|to|data|view) (\w+ ){0,2}model$'
  - '\b(response|metadata|attr) model( id| name)?$'
values:
  - '^(?!true$|false$|-?\d)'
examples:
  match: [model, modelName, model_id, DEFAULT_MODEL, getDefaultModel, embeddingModel]
  no_match: [modelSettings, wrapLanguageModel, isReasoningModel, response.modelId, remodel]
