"""Rate constants from a ligand's structure and a substrate's Hammett constants. Start at `model.KineticsModel`."""
