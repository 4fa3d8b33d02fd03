"""The list of findings, and what can be done with a whole one."""
