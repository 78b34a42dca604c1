"""Memory for the agents of other frameworks. Each module but `openai` needs the extra of its name."""
