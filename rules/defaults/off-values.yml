kind: default
id: off-values
means: "off"
explanation: >-
  Values that switch something off or set no limit. A default that appears with one fails only on evidence from the
  code.
names:
  - '^(false|null|undefined|0|-1|-?Infinity|4294967295|9007199254740991|1\.7976931348623157e\+308)$'
  - '^"(|none|off|disabled)"$'
  - '^(\[\]|new (Weak)?(Map|Set)(\(\))?)$'
  - '^(async )?\([^()]*\) => (\{\s*\}|undefined|null)$'
examples:
  match: ['false', '0', Infinity, '"none"', '[]']
  no_match: ['true', '10', '"auto"']
