"""The service engineer's commands. All but `account` speak to a running instrument."""
