"""What the gradebook keeps for LTI: registrations, LMS courses, accounts, columns and scores."""
