"""From a table to what a job needs of it."""
