kind: watch
id: user-agents
noise: true
explanation: How the package names itself to a server. It changes in most releases, and never fails the gate.
names:
  - '\buser ?agent( string| suffix| prefix| header| value)?$'
  - '\bx( \w+)? helper( method)?$'
values:
  - '^(?!true$|false$)'
examples:
  match: [userAgent, USER_AGENT, headers.User-Agent, userAgentSuffix, X-Sdk-Helper-Method]
  no_match: [agent, httpAgent, user]
