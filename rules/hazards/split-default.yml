kind: hazard
id: split-default
severity: 40
advisory: true
explanation: >-
  One option has different defaults, or one default has different meanings, from one entry point to the next. Code that
  moves between them changes its behaviour without a word. Only loop caps and retries are compared: a timeout or a
  size that differs from one function to the next is normal.
when:
  kind: [default, loop]
  topic: [loop-caps, retries]
  option: { matches: . }
  computed: false
  positional: false
  conditional: false
split:
  same: [option]
  different:
    limit_by_default: "{limit_by_default} in {owners}"
    default: "{default} in {owners}"
message: "{option} left out gives {sides}."
advice: Set {option} in every call, so that it does not matter which entry point you use.
evidence: [default]
examples:
  match:
    - |
      export function generate({ maxSteps = 1 }) { return maxSteps; }
      export function stream({ maxSteps = 20 }) { return maxSteps; }
  no_match:
    - |
      export function generate({ maxSteps = 5 }) { return maxSteps; }
      export function stream({ maxSteps = 5 }) { return maxSteps; }
    - |
      export function connect({ timeout = 1000 }) { return timeout; }
      export function upload({ timeout = 60000 }) { return timeout; }
