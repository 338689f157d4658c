kind: call
id: tool-calls
role: tool
explanation: Calls that run a tool that the model asked for.
names:
  - (?i)(^|\.)[_#]?(\w+_)?(execute|exec|run|call|invoke|handle|process|resolve|dispatch|generate)\w*(tool|function)(s|calls?|requests?|uses?|response|round|batch)?(andsideeffects|async)?$
  - \.(execute|func)$
  - (?i)^\w*tool\.(call|invoke|run|handler)$
  - ^(handler|execute|tool)$
examples:
  match:
    - code: |
        export async function run({ model, client, tools, messages }) {
          let step = 0;
          while (true) {
            const reply = await model.doGenerate({ messages });
            const results = await Promise.all(reply.toolCalls.map((each) => executeTool(each)));
            messages = [...messages, reply.message, ...results];
            step++;
          }
        }
      finds:
        loop:run: default=unlimited
  no_match:
    - code: |
        export async function run({ client, files }) {
          let cursor;
          while (true) {
            const page = await client.execute({ cursor });
            if (!page.next) return files;
            files.push(...page.items);
            cursor = page.next;
          }
        }
      finds:
        loop:run: absent
