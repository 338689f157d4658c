kind: helper
id: regenerator
acts_as: regenerator
explanation: Babel's runtime for generators.
names:
  - _regeneratorRuntime
  - _regenerator
