kind: helper
id: async-wrapper
acts_as: wrapper
explanation: Stands for the generator in the variable `table`. It is what is left of a helper that a minifier inlined.
bodies:
  - mentions: 'new Promise'
    matches: '\(\)\{var\w+=this[,;](var)?\w+=arguments;returnnewPromise\(.{0,30}\{var\w+=(?P<table>\w+)\.apply\('
  - mentions: '.apply(this'
    matches: '\(\)\{returnnew\w+\((?P<table>\w+)\.apply\(this,arguments\)\)'
examples:
  match:
    - code: |
        var g = function* (options) { yield options.size ?? 5 };
        export var run = function () {
          var t = this, a = arguments;
          return new Promise(function (ok) { var i = g.apply(t, a); drive(i, ok) });
        };
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run() {
          var self = this, given = arguments;
          return new Promise(function (done) { done(given[0].size ?? 5) });
        }
      finds:
        default:run.size: '5'
