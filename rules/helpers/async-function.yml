kind: helper
id: async-function
acts_as: async
explanation: Runs the generator that an async function was compiled to.
names:
  - __awaiter
  - __async
  - __asyncGenerator
bodies:
  - mentions: '.throw'
    matches: '\(\w+,\w+,\w+\)(\{return)?newPromise\(.{0,60}try\{\w+\(\w+\.next\('
  - mentions: '.next('
    matches: '\(\w+,\w+,\w+,\w+\)\{.{0,140}returnnew\(\w+\|\|'
  - mentions: 'Symbol.asyncIterator'
    matches: '\(\w+,\w+,\w+\)\{if\(!Symbol\.asyncIterator\)throw'
  - mentions: 'asyncIterator'
    matches: '\(\w+,\w+,\w+\)\{var\w+=\([\w,]+\)=>\{try\{var\w+=\w+\[\w+\]\('
examples:
  match:
    - code: |
        var a = (t, n, g) => new Promise((ok, no) => { try { ok(g.next()) } catch (e) { g.throw(e) } });
        export function run() { return a(this, arguments, function* ({ size = 5 }) { yield size }) }
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run(steps, options, log) {
          return new Promise((done) => done(steps.next(options.size ?? 5) || steps.throw(log)));
        }
      finds:
        default:run.size: '5'
