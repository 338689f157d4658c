kind: helper
id: namespace-object
acts_as: export-object
explanation: Makes an object whose exports are getters.
names:
  - __exportAll
