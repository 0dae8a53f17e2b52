"""The memories of many agents, as views of one append-only log."""
