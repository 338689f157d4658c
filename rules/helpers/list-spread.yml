kind: helper
id: list-spread
acts_as: concat
explanation: Spreads one list after another.
names:
  - __spreadArray
examples:
  match:
    - code: |
        function __spreadArray(to, from) {}
        export const run = (options) => options.sizes ?? __spreadArray([4], [5]);
      finds:
        default:run.sizes: '[4, 5]'
  no_match:
    - code: |
        export const run = (options) => options.sizes ?? spreadArray([4], [5]);
        const spreadArray = (first) => first;
      finds:
        default:run.sizes: '[4]'
