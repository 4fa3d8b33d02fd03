"""Tables, their columns, and the roles that those play."""
