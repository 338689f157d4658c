kind: watch
id: own-version
noise: true
explanation: >-
  The package's own version or build stamp. It changes in every release, and never fails the gate. A value that
  holds the release's version number counts as this, whatever its name.
names:
  - '^version$'
  - '\b(sdk|package|pkg|lib|library|client|cli|core|build) version$'
  - '\b(build (date|time|id|hash)|(git|commit) (sha|hash))$'
examples:
  match: [VERSION, SDK_VERSION, packageVersion, __version__, BUILD_TIME]
  no_match: [apiVersion, LATEST_PROTOCOL_VERSION]
