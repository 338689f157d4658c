kind: watch
id: own-version
noise: true
explanation: >-
  The package's own version. It changes in every release, and never fails the gate. A value that
  holds the release's version number counts as this, whatever its name. A `version` of "v2" or 4 does not.
names:
  - '^version$'
  - '\b(sdk|package|pkg|lib|library|client|cli|core|build) version$'
values:
  - '\d+\.\d+\.\d+'
examples:
  match: [VERSION, SDK_VERSION, packageVersion, __version__]
  no_match: [apiVersion, LATEST_PROTOCOL_VERSION]
