kind: watch
id: build-stamps
noise: true
explanation: When and from which commit the package was built. It changes in every release, and never fails the gate.
names:
  - '\b(build (date|time|timestamp|id|hash)|(git|commit) (sha|hash))$'
examples:
  match: [BUILD_TIME, gitSha, commit_hash]
  no_match: [buildOptions, hash]
