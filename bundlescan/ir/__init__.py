"""The form that JavaScript is lowered to: terms, guards and loops."""
