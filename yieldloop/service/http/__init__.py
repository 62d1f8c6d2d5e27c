"""What all routes share: callers, retries, paging, waiting and problem documents."""
