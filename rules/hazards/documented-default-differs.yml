kind: hazard
id: documented-default-differs
severity: 50
explanation: >-
  The package's own type comments, README or shipped docs state one default, and its code applies another. Its website
  is not read.
when:
  kind: default
  topic: { matches: . }
  docs: differs
message: "{owners}: {option} is documented to default to {stated}, and the code uses {value}."
advice: Set {option} yourself rather than trust either value.
evidence: [fact, docs]
examples:
  match:
    - code: export function run({ maxSteps = 10 }) { return maxSteps; }
      docs: "`maxSteps` defaults to 5."
  no_match:
    - code: |
        export function run({ timeout = 60000, pool: { timeout: idle = 5 } }) { return [timeout, idle]; }
      docs: "## `run()`\n\n`timeout` defaults to 1 minute."
    - code: export function run({ maxSteps = 10 }) { return maxSteps; }
      docs: "`maxSteps` defaults to 10."
    - code: export function run({ timeout = 60000 }) { return timeout; }
      docs: "`timeout` defaults to 1 minute."
