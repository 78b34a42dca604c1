"""Memory for the agents of other frameworks. Each module needs the extra of its name."""
