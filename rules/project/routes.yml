kind: project
id: routes
means: route
explanation: The paths of files that a framework serves although nothing imports them. They are production code even in a folder named like one of tests.
names:
  - '(^|/)app/(.*/)?(route|page|layout)\.[jt]sx?$'
  - '(^|/)routes/(.*/)?\+(server|page|layout)[\w.]*$'
  - '^(apps/[\w-]+/)?(src/)?(pages|server/api|server/routes|api)/(?!.*(__\w+__/|[._-](test|spec)\.))'
examples:
  match: [app/api/test/route.ts, src/pages/api/eval.ts, src/routes/test/+server.ts]
  no_match: [app/api/chat/route.test.ts, pages/api/__tests__/chat.ts, tests/pages/home.ts]
