kind: words
id: graph-words
explanation: The methods and names of a state graph from a dependency, whose steps a rehearsal takes itself.
meanings:
  adds-node: [add node]
  adds-edge: ['add (conditional )?edges?']
  runs-graph: ['invoke|stream|stream events']
  graph-start: [start]
  graph-end: [end]
  graph-limit: [recursion limit]
  graph-tools: [tool node]
examples:
  match: [adds-edge=addConditionalEdges, graph-start=__start__, graph-end=END, graph-limit=recursionLimit]
  no_match: [runs-graph=compile]
