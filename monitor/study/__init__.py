"""What analysts do with finished recordings: tables, reports, statistics, batch runs."""
