"""The modules of a release: how Node resolves them, their bindings, and what a new release outdates."""
