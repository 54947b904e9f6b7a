"""From the files that users type to a checked Config."""
