"""Read eval files, run cases, grade them and split suites."""
