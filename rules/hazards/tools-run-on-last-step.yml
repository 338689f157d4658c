kind: hazard
id: tools-run-on-last-step
severity: 20
advisory: true
explanation: >-
  The cap is tested after the tools of a step ran. On the last step their side effects happen, and the model never sees
  the results. A caller who retries the empty answer runs them again.
when:
  kind: loop
  tools_run_on_last_step: true
message: "{owners}: tools run on the last step too, and their results go unseen."
advice: Make tools with side effects idempotent, and check the finish reason before you retry.
examples:
  match:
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
  no_match:
    - |
      export async function run({ model, tools, messages, maxSteps = 10 }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0 || ++step >= maxSteps) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [...messages, reply.message, ...results];
        }
      }
