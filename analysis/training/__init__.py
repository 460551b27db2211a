"""Training the two networks. Needs the `train` extra; nothing else imports it."""
