"""Finding the line of a notebook on which an answer went wrong."""
