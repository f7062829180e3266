"""The image value, and everything that turns files into it and back."""
