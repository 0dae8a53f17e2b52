"""Tag recommenders, as retrieval policies over memory."""
