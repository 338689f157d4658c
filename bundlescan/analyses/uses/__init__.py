"""How some code uses a package: its calls, what they pass, and where the package's values go out of sight."""
