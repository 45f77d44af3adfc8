"""What an exercise is, and how each student's variant and notebook are made from it."""
