"""Questions that take several validations, or one seen from several sides."""
