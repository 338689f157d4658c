"""The part of JavaScript's standard library that a loop's count or its messages can depend on."""
