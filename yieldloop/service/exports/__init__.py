"""Files that go out: campaigns, batches and worklists."""
