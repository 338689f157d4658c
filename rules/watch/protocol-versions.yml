kind: watch
id: protocol-versions
explanation: The version of a protocol or an API that the package asks for. The other side may answer differently, or refuse.
advice: Check that your servers accept the new version, or set it yourself.
names:
  - '\b(protocol|api|negotiated|schema|wire|tls|http|service) versions?$'
  - '\bheaders? \w+ version$'
examples:
  match: [apiVersion, api_version, LATEST_PROTOCOL_VERSION, SUPPORTED_PROTOCOL_VERSIONS, protocolVersion]
  no_match: [version, SDK_VERSION, protocol, conversion]
