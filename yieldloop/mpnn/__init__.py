"""The message passing network of Kwon et al. (ACS Omega 2022), which ranks reagents for a reaction."""
