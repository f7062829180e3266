"""What things are, where they correspond and how they move; colour and edges."""
