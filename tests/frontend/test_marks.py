"""Asking about one node finds what a search of the whole statement does, wherever a pattern puts its `@site`."""

import pytest
from tree_sitter import Query, QueryCursor

from bundlescan.frontend.grammar import JAVASCRIPT
from bundlescan.frontend.marks import Marks
from bundlescan.frontend.trees import Trees
from bundlescan.rulebook.code_rules import PatternRule
from tests.frontend.facts import RULES

CODE = b"""function run(o, { size = 5 }) {
  const on = o.on !== false, both = o.a && o.b, off = a(b(o.x ? 1 : 2), ")" || c);
  // default
  use(pick(o.size, 5), pick(o.rate, 1), { ...o, n: z.number().default(3), strict: o.strict !== false });
  while (o.more && (list = [...list])) if (o.a ??= 1) return pick(o.last, 2);
}"""
QUERIES = [
    *(rule.query for rule in RULES.patterns),
    '(call_expression function: (_) @f (#eq? @f "use") arguments: (arguments (call_expression) @site))',
    "(arguments (call_expression) . (call_expression arguments: (arguments (_) @option (_) @value)) @site . (object))",
    "((comment) . (expression_statement) @site)",
    "(function_declaration body: (_ (while_statement body: (if_statement (return_statement (_) @site)))))",
    '; a comment (with brackets))\n(arguments ")" @end (#eq? @end ")")) @site\n(arguments (binary_expression) @site)',
]


def below(node):
    return [node, *(each for child in node.children for each in below(child))]


@pytest.mark.parametrize("query", QUERIES)
def test_each_node_gets_the_answer_of_a_full_search(query):
    statement = Trees().parse(CODE).children[0]
    matches = [captures for _, captures in QueryCursor(Query(JAVASCRIPT, query)).matches(statement)]
    marks = Marks([PatternRule(id="mine", explanation="", finds="default", query=query)])
    assert matches
    assert {node for node in below(statement) if marks.rule_for(node, statement)} == {x["site"][0] for x in matches}
    assert {node for node in below(statement) if marks.with_value(node, statement)} == {
        each["site"][0] for each in matches if "value" in each
    }
