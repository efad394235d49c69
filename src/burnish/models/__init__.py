"""One small model interface, its back ends, budgets and cost."""
