"""What a chemist decides before any experiment: factors, the search space, objectives and the plan."""
