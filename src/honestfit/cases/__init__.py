"""From a table and a formula to the cases that a model is fitted to or judged on."""
