"""What `ci` found, as Markdown and as JUnit XML."""
