kind: watch
id: family-versions
noise: true
review: true
explanation: >-
  A version that the packages of one family exchange, so that each knows the interface of the other. A change is one
  item to review, and never fails the gate.
names:
  - '\b(specification|spec|interface) version$'
examples:
  match: [specificationVersion, SPEC_VERSION]
  no_match: [apiVersion, protocolVersion]
