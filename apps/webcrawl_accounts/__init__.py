"""Users, their roles and API tokens, the audit log, and secrets."""
