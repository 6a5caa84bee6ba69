"""What every other package builds on: errors, paths, files, projects and the platform."""
