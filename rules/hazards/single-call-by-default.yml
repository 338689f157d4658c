kind: hazard
id: single-call-by-default
severity: 70
explanation: >-
  With its cap left out, the loop ends after one model call. If that call asks for tools, they run, the model never sees
  their results, and the answer is empty.
when:
  kind: loop
  calls_by_default: 1
message: "{owners}: one model call by default. Tools run, the model never sees their results, and the answer is empty."
advice: Set {option} to allow more calls, and check the finish reason.
instead:
  - when: { history: replaced }
    advice: Leave {option} as it is, since more passes would lose the history. Call it from an outer loop that keeps the history.
  - when: { calls_at_zero: unlimited }
    advice: Set {option} to a count of 2 or more, and check the finish reason.
evidence: [default, fact]
relies:
  option: [omitted]
  tools: true
examples:
  match:
    - |
      export async function run({ model, tools, messages, maxSteps = 1 }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [...messages, reply.message, ...results];
          step++;
          if (step >= maxSteps) return reply;
        }
      }
  no_match:
    - |
      export async function run({ model, tools, messages, maxSteps = 10 }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [...messages, reply.message, ...results];
          step++;
          if (step >= maxSteps) return reply;
        }
      }
