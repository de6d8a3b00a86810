"""Results as sections of tables and sentences, for the terminal, reports and the page."""
