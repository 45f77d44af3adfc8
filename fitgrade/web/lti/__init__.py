"""LTI 1.3 Advantage, as a tool: launches, Deep Linking, Names and Roles, and grade passback."""
