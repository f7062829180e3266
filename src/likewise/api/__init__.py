"""What the verbs share: checking options, reading inputs, and results."""
