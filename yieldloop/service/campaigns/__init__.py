"""Campaigns: their plans and their progress."""
