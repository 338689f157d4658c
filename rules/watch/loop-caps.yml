kind: watch
id: loop-caps
explanation: >-
  How many times an agent loop may call the model. A lower cap cuts work short, and a higher one multiplies cost and
  side effects.
advice: Set the cap in every call that has tools.
names:
  - '\bmax(imum)? (\w+ ){0,3}(steps|turns|iter|iters|iterations?|rounds|round ?trips|loops|cycles|hops|handoffs|continuations|completions|auto repl(y|ies))( count| per \w+)?$'
  - '\bmax(imum)? (\w+ ){0,2}(tool|llm|model|function|agent|remote) (calls|invocations|executions|uses|requests)( per \w+)?$'
  - '\bmax(imum)? ((step|turn|round|loop) count|recursion( depth)?|(tool|agent)( call)? depth|auto invoke attempts)$'
  - '\b(steps?|turns?|iterations?|rounds?|loops?|recursion|(tool|llm|model) calls?) (limit|cap|budget)$'
  - '\b(stop when|stop conditions?|continue until|loop strategy|limits turns)$'
unless:
  - '\b(retry|retries|reconnect\w*|poll\w*|pbkdf|hash|salt|redirect|parallel|concurrent)\b'
examples:
  match: [maxSteps, max_iterations, DEFAULT_MAX_TURNS, maxIter, stopWhen, recursionLimit, maxChatCompletions,
    maxToolRoundtrips, maxAutomaticRoundtrips, maxToolRoundTrips, maxRounds, maxToolCalls, maxLlmCalls, stepLimit,
    automaticFunctionCalling.maximumRemoteCalls, maxConsecutiveAutoReply, maxStepCount, agentLoopStrategy]
  no_match: [steps, onStepFinish, stopSequences, maxCompletionTokens, maxRetryIterations, saltRounds, currentTurn]
