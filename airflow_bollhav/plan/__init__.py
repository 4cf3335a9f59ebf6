"""Pure: a model, a snapshot of state, a request and now give units and reasons."""
