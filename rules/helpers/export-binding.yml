kind: helper
id: export-binding
acts_as: create-binding
explanation: Exports one name of another module.
names:
  - __createBinding
