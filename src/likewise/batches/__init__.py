"""Many inputs, on any executor."""
