kind: helper
id: type-of
acts_as: typeof
explanation: '`typeof`, for engines without symbols.'
names:
  - _typeof
  - _type_of
