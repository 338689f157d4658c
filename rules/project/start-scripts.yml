kind: project
id: start-scripts
means: start
explanation: The names of the scripts in package.json that start the application in production.
names:
  - '^(pre)?(start|serve)(:prod\w*)?$'
examples:
  match: [start, 'start:production', serve]
  no_match: [dev, build, 'start:dev']
