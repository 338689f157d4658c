kind: project
id: test-files
means: test
explanation: The paths of tests. A file that production code imports is production code, wherever it lies.
names:
  - '(?i)(^|/)(tests?|__\w+__|specs?|evals?|e2e|cypress|playwright|fixtures|mocks|bench(marks?)?|\.storybook)/'
  - '(?i)[._-](test|spec|e2e|cy|bench|stories|story|eval)\.\w+$'
  - '(?i)(^|/)(tests?|setup-?tests|test-?setup)\.\w+$'
examples:
  match: [test/ask.js, src/ask.spec.ts, src/__mocks__/sdk.ts, setupTests.ts]
  no_match: [src/latest.ts, src/contest/index.ts]
