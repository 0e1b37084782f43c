"""A model in other forms: a table of rules, a SQL query and a few lines of text."""
