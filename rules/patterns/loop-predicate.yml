kind: pattern
id: loop-predicate
finds: loop
explanation: A `do`, `while` or `for` loop. It becomes a fact when it calls a model, and also runs tools or has a cap
  on model calls.
query: |
  [(do_statement) (while_statement) (for_statement)] @site
examples:
  match:
    - code: |
        export async function run({ model, tools, messages, maxSteps = 3 }) {
          let step = 0;
          do {
            const reply = await model.doGenerate({ messages });
            const results = await Promise.all(reply.toolCalls.map((each) => tools[each.name].execute(each.input)));
            messages = [...messages, reply.message, ...results];
            step++;
          } while (step < maxSteps);
        }
      finds:
        loop:run.maxSteps: default=3 zero=1
    - code: |
        export async function run({ model, tools, messages, maxSteps = 3 }) {
          let step = 0;
          while (step < maxSteps) {
            const reply = await model.doGenerate({ messages });
            const results = await Promise.all(reply.toolCalls.map((each) => tools[each.name].execute(each.input)));
            messages = [...messages, reply.message, ...results];
            step++;
          }
        }
      finds:
        loop:run.maxSteps: step < maxSteps
    - code: |
        export async function run({ model, tools, messages, maxSteps = 3 }) {
          let step = 0;
          for (; !maxSteps || step < maxSteps; ) {
            const reply = await model.doGenerate({ messages });
            const results = await Promise.all(reply.toolCalls.map((each) => tools[each.name].execute(each.input)));
            messages = [...messages, reply.message, ...results];
            step++;
          }
        }
      finds:
        loop:run.maxSteps: default=3 zero=unlimited null=unlimited
  no_match:
    - code: |
        export function run({ maxSteps = 3 }) {
          for (let step = 0; step < maxSteps; step++) draw(step);
        }
      finds:
        loop:run.maxSteps: absent
