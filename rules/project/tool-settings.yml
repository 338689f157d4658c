kind: project
id: tool-settings
means: tool
explanation: The paths of the settings of development tools.
names:
  - '(^|/)\.\w+rc\.[cm]?[jt]s$'
  - '(?i)(^|/)(gulp|grunt|jake|danger|plop|knex|hereby|\.pnpm)file(\.\w+)?\.[cm]?[jt]s$'
  - '(^|/)[\w.-]*\b(vite|vitest|jest|babel|webpack|rollup|tsup|tsdown|esbuild|eslint|prettier|postcss|tailwind|playwright|cypress|commitlint|lint-staged|knip|drizzle|release)\b[\w.-]*\.(config|setup|workspace)\.[cm]?[jt]s$'
examples:
  match: [vite.config.ts, .prettierrc.js, gulpfile.mjs]
  no_match: [src/profile.ts, next.config.js, src/app.config.ts]
