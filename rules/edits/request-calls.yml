kind: edit
id: request-calls
means: request
explanation: >-
  Calls that send a request over HTTP. What they get goes on the wire, as does what a model call gets.
names:
  - '(^|\.)[_#]?(\w*[fF]etch|fetch(Fn|Impl|Function|Implementation|With\w+|JSON|Json))$'
  - '(^|\.)(post\w*ToApi|\w+FromApi)$'
  - '(^|\.)[_#]?(request|(make|send|do|http|https|api|perform|execute)\w*Request\w*|apiCall|\w+WithRetry)$'
  - '\.(post|put|patch|setRequestHeader|setHeader|getAPIList)$'
  - '(?i)(client|api|http|https|axios)\.(get|delete|head|send)$'
  - '(?i)(^|\.)[_#]?(ws|websocket)\.send$'
  - '^(Request|WebSocket|EventSource|axios|got|ky)$'
examples:
  match: [fetch, .fetchWithTimeout, postJsonToApi, _client.post, _client.get, .request, makeRequest, Request]
  no_match: [cache.get, prefetched, parseRequestBody, .send]
