"""Posts as episodes in a log, which the memories of users and resources share."""
