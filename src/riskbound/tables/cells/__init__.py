"""From a column's cells to numbers, dates and labels."""
