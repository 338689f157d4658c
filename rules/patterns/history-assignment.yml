kind: pattern
id: history-assignment
finds: history
explanation: A new list for a variable that an agent loop sends to the model.
query: |
  (assignment_expression left: (identifier) right: [(array) (call_expression) (member_expression)]) @site
examples:
  match:
    - code: |
        export async function run({ model, tools, messages, maxSteps = 3 }) {
          let step = 0;
          while (step < maxSteps) {
            const reply = await model.doGenerate({ messages });
            const results = await Promise.all(reply.toolCalls.map((each) => tools[each.name].execute(each.input)));
            messages = [...reply.output];
            step++;
          }
        }
      finds:
        history:run: replaced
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
        history:run: appended
  no_match:
    - code: |
        export async function run({ model, tools, messages, compact, maxSteps = 3 }) {
          let step = 0;
          while (step < maxSteps) {
            const reply = await model.doGenerate({ messages });
            const results = await Promise.all(reply.toolCalls.map((each) => tools[each.name].execute(each.input)));
            messages.push(reply.message);
            if (compact) messages = [reply.summary];
            step++;
          }
        }
      finds:
        history:run: appended
