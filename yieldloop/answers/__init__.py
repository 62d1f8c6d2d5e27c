"""What a campaign's results say, by `hdo`'s model, whatever strategy chose them."""
