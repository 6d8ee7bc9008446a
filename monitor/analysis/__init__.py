"""What is made from a study's tables: exports, statistics and reports."""
