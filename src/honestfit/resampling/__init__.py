"""A resample is a row of counts. Schemes make them, and one loop runs them."""
