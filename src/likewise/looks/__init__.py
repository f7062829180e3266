"""One class for each kind of look: it prepares, renders and stores itself."""
