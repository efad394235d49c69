"""Short recipes that assemble the stages."""
