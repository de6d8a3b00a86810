"""Results as sections of tables and sentences, which the terminal, reports and the page all show."""
