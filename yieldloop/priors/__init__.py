"""Sources of knowledge. Each scores a campaign's conditions before they are run, in standard deviations of yield."""
