"""Rankings of conditions for a reaction, without a campaign."""
