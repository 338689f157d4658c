kind: project
id: chores
means: chore
explanation: The paths of files that are tools when a script of package.json runs them, and it is not the one that starts the application.
names:
  - '(^|/)(scripts|tools)/'
  - '(^|/)(build|bundle|release|codegen)\.\w+$'
examples:
  match: [scripts/seed.ts, build.mjs]
  no_match: [src/index.ts]
