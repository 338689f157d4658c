kind: edit
id: methods-that-pass-on
means: passes-on
explanation: >-
  Methods whose result holds what they are called on. A value may reach a request through one.
names:
  - '^(map|flatMap|filter|concat|join|slice|flat|sort|toString|trim|replace|then|entries|values|bind)$'
examples:
  match: [filter, join]
  no_match: [includes]
