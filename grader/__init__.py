"""From submissions to grades: intake, execution, marking, the gradebook and feedback."""
