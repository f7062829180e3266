"""The verbs. Each builds a problem and finishes a result."""
