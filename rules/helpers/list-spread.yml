kind: helper
id: list-spread
acts_as: concat
explanation: Spreads one list after another.
names:
  - __spreadArray
