"""Canvas by its REST API."""
