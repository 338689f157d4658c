kind: hazard
id: undocumented-default
severity: 10
advisory: true
explanation: >-
  A watched option has a default that the package's own type comments, README and shipped docs do not state. Its website
  is not read. What was never promised can change in any release.
when:
  kind: default
  topic: { matches: . }
  # Test doubles, internals, members of an enum and placeholders are not settings.
  owner: { matches: ^(?!Mock|Fake) }
  subpath: { matches: '^(?!.*/(test|internal))' }
  option: { matches: '^[^A-Z]' }
  value: { not: '"unknown"' }
  docs: silent
  computed: false
  positional: false
  conditional: false
  off: false
message: "No default is stated for {options} in the types, README or shipped docs (the website is not read)."
advice: Set these options yourself where you depend on them.
examples:
  match:
    - code: export function run({ maxSteps = 10 }) { return maxSteps; }
      docs: "`maxSteps` limits the loop."
  no_match:
    - code: export function run({ maxSteps = 10 }) { return maxSteps; }
      docs: "`maxSteps` limits the loop. Default: 10."
    - export class MockModel { constructor({ maxSteps = 10 }) { this.maxSteps = maxSteps; } }
    - export function run({ indent = 2 }) { return indent; }
