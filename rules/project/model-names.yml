kind: project
id: model-names
means: model
explanation: The options that name a model. Where a call has no such option, the model's name is the first argument of what makes the model.
names:
  - '(?i)model'
examples:
  match: [model, modelId]
  no_match: [region]
